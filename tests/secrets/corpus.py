"""A labelled corpus of synthetic secrets and look-alikes, generated from a seed (model-labelled).

Shapes follow what vendors publish, in a notation of their own, and owe nothing to the detector's
table: many have no pattern there. `<b62:36>` stands for 36 random characters of an alphabet.
"""

import base64
import hashlib
import json
import random
import re
import string
import uuid
from dataclasses import dataclass

from handrail.gates import secret_scan

_B62 = string.ascii_letters + string.digits
_ALPHABETS = {
    "b62": _B62,
    "b64": _B62 + "+/",
    "url": _B62 + "-_",
    "b32": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "num": string.digits,
    "abc": string.ascii_letters,
    "up": string.ascii_uppercase + string.digits,
    "low": string.ascii_lowercase + string.digits,
    "any": _B62 + "!#%^*-_+",
}

# The variable that the vendor's own documentation uses, and the shape.
VENDORS = {
    "AIRTABLE_TOKEN": "pat<b62:14>.<hex:64>",
    "ALGOLIA_ADMIN_KEY": "<hex:32>",
    "ALIBABA_ACCESS_KEY_SECRET": "<b62:30>",
    "ANTHROPIC_API_KEY": "sk-ant-api03-<url:93>AA",
    "ATLASSIAN_API_TOKEN": "ATATT3xFfGF0<url:171>=<up:8>",
    "AUTH0_CLIENT_SECRET": "<url:64>",
    "AWS_ACCESS_KEY_ID": "AKIA<b32:16>",
    "AWS_SECRET_ACCESS_KEY": "<b64:40>",
    "AZURE_CLIENT_SECRET": "<b62:3>8Q~<url:34>",
    "AZURE_STORAGE_KEY": "<b64:86>==",
    "BITBUCKET_APP_PASSWORD": "ATBB<b62:24><up:8>",
    "BUILDKITE_TOKEN": "bkua_<hex:40>",
    "CIRCLE_TOKEN": "CCIPAT_<b62:22>_<hex:40>",
    "CLOUDFLARE_API_TOKEN": "<url:40>",
    "COHERE_API_KEY": "<b62:40>",
    "CARGO_REGISTRY_TOKEN": "cio<b62:32>",
    "DATABRICKS_TOKEN": "dapi<hex:32>",
    "DD_API_KEY": "<hex:32>",
    "DIGITALOCEAN_TOKEN": "dop_v1_<hex:64>",
    "DISCORD_TOKEN": "MT<b62:24>.<url:6>.<url:38>",
    "DOCKER_PASSWORD": "dckr_pat_<url:27>",
    "DOPPLER_TOKEN": "dp.st.prd.<b62:43>",
    "DROPBOX_ACCESS_TOKEN": "sl.<url:136>",
    "FIGMA_TOKEN": "figd_<url:40>",
    "GITHUB_TOKEN": "ghp_<b62:36>",
    "GH_TOKEN": "github_pat_<b62:22>_<b62:59>",
    "GITLAB_TOKEN": "glpat-<url:20>",
    "GOOGLE_API_KEY": "AIzaSy<url:33>",
    "GOOGLE_CLIENT_SECRET": "GOCSPX-<url:28>",
    "GRAFANA_TOKEN": "glsa_<b62:32>_<hex:8>",
    "GROQ_API_KEY": "gsk_<b62:52>",
    "HEROKU_API_KEY": "<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>",
    "HF_TOKEN": "hf_<abc:34>",
    "HUBSPOT_ACCESS_TOKEN": "pat-na1-<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>",
    "LINEAR_API_KEY": "lin_api_<b62:40>",
    "MAILCHIMP_API_KEY": "<hex:32>-us<num:2>",
    "MAILGUN_API_KEY": "key-<hex:32>",
    "NETLIFY_AUTH_TOKEN": "nfp_<b62:36>",
    "NEW_RELIC_API_KEY": "NRAK-<up:27>",
    "NOTION_TOKEN": "ntn_<num:11><b62:35>",
    "NPM_TOKEN": "npm_<b62:36>",
    "OKTA_API_TOKEN": "00<url:40>",
    "OPENAI_API_KEY": "sk-proj-<url:74>T3BlbkFJ<url:74>",
    "PAGERDUTY_TOKEN": "u+<url:18>",
    "PERPLEXITY_API_KEY": "pplx-<b62:48>",
    "POSTMAN_API_KEY": "PMAK-<hex:24>-<hex:34>",
    "PULUMI_ACCESS_TOKEN": "pul-<hex:40>",
    "PYPI_TOKEN": "pypi-AgEIcHlwaS5vcmc<url:150>",
    "RESEND_API_KEY": "re_<b62:8>_<b62:24>",
    "SENDGRID_API_KEY": "SG.<url:22>.<url:43>",
    "SHOPIFY_ACCESS_TOKEN": "shpat_<hex:32>",
    "SLACK_BOT_TOKEN": "xoxb-<num:12>-<num:13>-<b62:24>",
    "SLACK_WEBHOOK_URL": "https://hooks.slack.com/services/T<up:9>/B<up:10>/<b62:24>",
    "SONAR_TOKEN": "squ_<hex:40>",
    "SQUARE_ACCESS_TOKEN": "EAAA<url:60>",
    "STRIPE_SECRET_KEY": "sk_live_51<b62:97>",
    "TAILSCALE_AUTHKEY": "tskey-auth-k<b62:11>CNTRL-<b62:32>",
    "TELEGRAM_BOT_TOKEN": "<num:10>:AA<url:33>",
    "TFE_TOKEN": "<b62:14>.atlasv1.<b62:67>",
    "TWILIO_AUTH_TOKEN": "<hex:32>",
    "VAULT_TOKEN": "hvs.CAES<url:91>",
    "VERCEL_TOKEN": "<b62:24>",
    "DB_PASSWORD": "<any:18>",
    "DATABASE_URL": "postgresql://shop:<b62:16>@db.internal:5432/shop",
    "MONGODB_URI": "mongodb+srv://app:<b62:12>@cluster0.<low:5>.mongodb.net/shop",
}

NAMED = (
    "{NAME}={value}",
    'export {NAME}="{value}"',
    "{NAME} = '{value}'",
    "    {name}: {value}",
    '  "{camel}": "{value}",',
    'const {camel} = "{value}";',
    '\t{camel} := "{value}"',
    '    private static final String {NAME} = "{value}";',
    'os.environ["{NAME}"] = "{value}"',
    "ENV {NAME} {value}",
    "        - name: {NAME}\n          value: {value}",
    "docker run -e {NAME}={value} shop:latest",
    '  {name} = "{value}"  # rotate in March',
    "define('{NAME}', '{value}');",
)
# Only the value itself, or the place where it is used, gives these away.
UNNAMED = (
    'client = Client("{value}")',
    "curl -H 'Authorization: Bearer {value}' $URL",
    "# the old one was {value}",
)

PUBLIC = (
    "STRIPE_PUBLISHABLE_KEY=pk_live_51<b62:97>",
    '      "integrity": "sha512-<b64:86>==",',
    '<script src="/app.js" integrity="sha384-<b64:64>"></script>',
    "golang.org/x/text v0.14.0 h1:<b64:43>=",
    "FROM python:3.12-slim@sha256:<hex:64>",
    "      - uses: actions/checkout@<hex:40>",
    'token_hash = "<hex:64>"',
    'cache_key = "<hex:32>"',
    'password_hash = "$2b$12$<b62:53>"',
    '"password": "pbkdf2_sha256$600000$<b62:22>$<b64:43>=",',
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI<b64:43> deploy",
    "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQ<b64:342> deploy",
    'PublicKey = "<b64:43>="',
    "-----BEGIN PUBLIC KEY-----\nMIIBIjAN<b64:56>\n<b64:64>\n<b64:64>\n<b64:40>\n-----END",
    "-----BEGIN CERTIFICATE-----\nMIID<b64:60>\n<b64:64>\n<b64:64>\n<b64:64>\n<b64:36>\n-----END",
    "background: url(data:image/png;base64,iVBORw0KGgo<b64:120>);",
    "See https://docs.google.com/document/d/1<url:43>/edit",
    '"nextPageToken": "<url:48>",',
    'GOOGLE_CLIENT_ID="<num:12>-<low:32>.apps.googleusercontent.com"',
    'etag: "<b62:34>"',
    '{"id": "cs_test_<b62:58>"}',
    'RECAPTCHA_SITE_KEY = "6L<url:38>"',
    'import chunk from "./assets/index-<url:8>.js";',
    'sessionToken: "<hex:8>-<hex:4>-4<hex:3>-9<hex:3>-<hex:12>",',
    "Host key fingerprint is SHA256:<b64:43>",
    'expected = "<b64:43>="',
    "/nix/store/<low:32>-glibc-2.38/lib",
)
STAND_INS = (
    *("your_api_key_here", "<your-token>", "changeme123", "${{{NAME}}}", "${NAME}", "x" * 32),
    *("{{{{ vault_{name} }}}}", "REPLACE_WITH_REAL_VALUE", "/run/secrets/{name}", "test-token-123"),
    *("ghp_" + "x" * 36, "AKIA" + "IOSFODNN7EXAMPLE", "sk-...", "op://prod/shop/{name}"),
)
CODE = (
    "{name} = os.environ.get('{NAME}')",
    "const {camel} = process.env.{NAME};",
    "    {camel}: config.oauth2.{camel},",
    "{NAME}: ${{{{ secrets.{NAME} }}}}",
    "self.{name} = decrypt_v2({name}_blob)",
    '{NAME}_HEADER = "X-Amz-Security-Token"',
    'errors.{camel} = "Must be at least 12 characters"',
    "def test_{name}_IsRejectedWhenOlderThan30DaysUTC(client):",
    "DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop",
    'url = f"redis://:{{{name}}}@{{host}}:6379"',
    'ALPHABET = "' + _B62 + '-_"',
    "import com/acme/Billing2/QuarterlyVatExportJobFactory{camel}",
)


@dataclass(frozen=True)
class Case:
    group: str
    text: str
    is_secret: bool


def cases(seed, each=12):
    rng = random.Random(seed)

    def fill(shape):
        def characters(slot):
            return "".join(rng.choices(_ALPHABETS[slot[1]], k=int(slot[2])))

        return re.sub(r"<(\w+):(\d+)>", characters, shape)

    def place(template, variable, value=""):
        first, *rest = variable.lower().split("_")
        names = {"NAME": variable, "name": variable.lower()}
        names["camel"] = first + "".join(map(str.title, rest))
        return template.format(value=value, **names)

    def encoded(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    for _ in range(each):
        for variable, shape in VENDORS.items():
            yield Case(variable, place(rng.choice(NAMED + UNNAMED), variable, fill(shape)), True)
        claims = {"sub": str(uuid.UUID(int=rng.getrandbits(128))), "role": "service"}
        jwt = f"{encoded({'alg': 'HS256'})}.{encoded(claims)}.{fill('<url:43>')}"
        yield Case("jwt", place(rng.choice(NAMED + UNNAMED), "SUPABASE_SERVICE_KEY", jwt), True)
        kind = rng.choice(["RSA ", "EC ", "OPENSSH ", ""]) + "PRIVATE KEY-----"
        lines = [f"-----BEGIN {kind}", *(fill("<b64:64>") for _ in range(4)), f"-----END {kind}"]
        yield Case("private key", rng.choice(["\n", "\\n", "\n    "]).join(lines), True)
        word = rng.choice(["Winter", "Tr0mbone", "marmalade", "Lighthouse"]) + fill("<num:4>!")
        yield Case("typed password", place(rng.choice(NAMED), "SMTP_PASSWORD", word), True)

        for shape in PUBLIC:
            yield Case(shape[:40], fill(shape), False)
        for stand_in in STAND_INS:
            variable = rng.choice(list(VENDORS))
            text = place(rng.choice(NAMED), variable, place(stand_in, variable))
            yield Case(stand_in, text, False)
        for line in CODE:
            yield Case(line[:40], place(line, rng.choice(list(VENDORS))), False)
        yield Case("checksum", f"{hashlib.sha256(rng.randbytes(8)).hexdigest()}  shop.tar", False)


def score(seed, each=12):
    """Precision and recall, counted by case, and the cases that were judged wrongly."""
    judged = [(c, any(secret_scan.in_text("file", c.text + "\n"))) for c in cases(seed, each)]
    hits = sum(case.is_secret and flagged for case, flagged in judged)
    precision = hits / sum(flagged for _, flagged in judged)
    recall = hits / sum(case.is_secret for case, _ in judged)
    return precision, recall, [case for case, flagged in judged if case.is_secret != flagged]
