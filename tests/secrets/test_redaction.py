import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.core.errors import HandrailError
from handrail.secrets.detector import is_sensitive_path
from handrail.secrets.redaction import MARK, redact, redact_values

NOISE = "".join(chr(97 + n * 7 % 26) + chr(65 + n * 11 % 26) + str(n * 3 % 10) for n in range(14))
WEAK = "hunter" + "2" * 2
HEX = "3f786850e387550fdab8" + "36ed7e6dc881de23001b"
KEY_HEADER = "-----BEGIN RSA " + "PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} for CI", "ghp_" + NOISE[:36]),
        ("use {} for CI", "ghp_" + "x" * 36),
        ("key {}.", "sk-" + NOISE[:24]),
        ("id {}", "AKIA" + NOISE[:16].upper()),
        ("İİİ cookie={};", ".".join(["eyJ" + NOISE[:17], "eyJ" + NOISE[:20], NOISE])),
        ("a\n{}\nb", f"{KEY_HEADER}\n{NOISE}\nAb==\n-----END RSA PRIVATE KEY-----"),
        ("cut short: {}", f"{KEY_HEADER}\n{NOISE}\n{NOISE}"),
        ("Authorization: Bearer {}", "abc123" + "def"),
        ("İ DB_PASSWORD={} make run", "open" + "sesame"),
        ("password: {}", "open" + "sesame"),
        ('{{"apiKey": "{}"}}', "lower" + "caseonly"),
        ('{{\\"password\\": \\"{}\\"}}', WEAK),
        ('password = "{}"', "two words " + "or more"),
        ("deploy --token {} --now", "lower" + "caseonly"),
        ("deploy --api-key={}", WEAK),
        ("my password is {}, thanks", WEAK),
        ("https://h.test/a?access_token={}&page=2", WEAK),
        ("postgres://app:{}@db/shop", "p@" + WEAK),
        ("curl -u app:{} localhost", WEAK),
        ("try {} instead", NOISE),
        ("mysqldump -u root -p{} shop > out.sql", "toor"),
        ("run `/usr/bin/mariadb-dump -h db \\\n  -p'{}' shop`", "two words"),
        ("docker exec db mysql -uroot --password={}.", "toor"),
        ("sshpass -p {} ssh -p 2222 deploy@host", WEAK),
        ('sshpass -p "{}" scp a b', "a b;c"),
        ("docker login -u ci -p {} registry", WEAK),
        ("redis-cli -h cache -a {} ping", WEAK),
        ("sqlcmd -S db -U sa -P {}", WEAK),
        ("openssl pkcs12 -in a.p12 -passin pass:{}", WEAK),
        ("smbclient //h/share -U app%{}", WEAK),
        ("htpasswd -bc .htpasswd app {}", WEAK),
        ("htpasswd -b -C 10 auth/users app {}", WEAK),
        ("htpasswd -nbB app {} and then restart", WEAK),
        ("htpasswd -n -b app {} > users", WEAK),
        ("CREATE USER app IDENTIFIED BY '{}';", "toor"),
        ("the datadog key is {}.", HEX),
        ("use the Datadog key {} here", HEX[:32]),
        ("Here is the API key for our staging account: `{}`", HEX),
        ("the new token:\n{}", HEX),
        ("DATADOG_KEY={}", HEX),
        ("use {} as the datadog key", HEX),
        ("my heroku key is {}", "0198c2f4-7b1e-7c3a-" + "9d2e-5f6a7b8c9d0e"),
        ("the key for the shop is {}", NOISE[:24]),
        ("mail {}.", "first.last+tag@mail.example.org"),
    ],
)
def test_only_the_secret_goes(template, secret):
    cleaned = redact(template.format(secret))

    assert cleaned == template.format(MARK)
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "Fix the auth token: rotation happens hourly, and the password validation is stricter.",
        "Bearer authentication replaces the secret handshake",
        "the task-scheduler-with-priorities and sk-learn-compatible-estimator",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b of 0198c2f4-7b1e-7c3a-9d2e-5f6a7b8c9d0e",
        "sha256-" + NOISE,
        f"Fixed the token in {HEX}, and the key rotation in commit {HEX}",
        f"{HEX} Rotate the key",
        f"the cache key is {HEX}; monkey {HEX}; the key's fingerprint: {HEX}",
        "mysql -u root -p shop -P3306; mysqldump -p$DB_PASSWORD shop; mysql -V && mkdir -pv a",
        "docker run --name mysql -p3306:3306 mysql; docker run --name mongo -p 27017:27017 mongo",
        "sshpass -e ssh -p 2222 host; docker login --password-stdin; gzip -P; find mysql -print",
        "toolu_01" + NOISE[:30],
        "src/home/index.ts and packages/web/src/components/QuickJumpBox/VirtualizedGrid2.tsx",
        f"/var/folders/zz/{NOISE[:30]}/T/out",
        "git@github.com:acme/shop.git, left-pad@1.3.0, logo@2x.png, @scope/name",
        "token = os.environ['TOKEN']; password=$DB_PASSWORD; secret: ${{ secrets.DEPLOY }}",
        "max_tokens=10000000 key=customer_name PWD=/srv/shop PASS: test_rounding",
        "tests/test_token.py::test_expired_token PASSED",
        "src/auth/token.py:120: AssertionError",
        f"if text.startswith('{KEY_HEADER}'):",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_home_folders_go_unless_only_secrets_are_asked_for():
    text = f"/home/dev/shop and file:///Users/first.last/x by dev@example.org, password={WEAK}"

    assert redact(text) == f"/{MARK}/shop and file:///{MARK}/x by {MARK}, password={MARK}"
    assert redact(text, secrets_only=True) == text.replace(WEAK, MARK)


def test_values_keep_their_shape_and_are_judged_by_their_keys_too():
    value = {"a": [1, None, f"token={WEAK}"], "clientSecret": WEAK, "key": "customer_name"}

    assert redact_values(value) == value | {"a": [1, None, f"token={MARK}"], "clientSecret": MARK}


def test_deep_nesting_is_refused():
    value = []
    for _ in range(40):
        value = [value]
    with pytest.raises(HandrailError, match="32 levels"):
        redact_values(value)


@given(st.lists(st.sampled_from(["token", "=", '"', " ", "\n", "://", "@", ":", "\ud800", NOISE])))
def test_any_text_can_be_redacted(pieces):
    assert f" {NOISE} \n" not in redact(f" {NOISE} \n" + "".join(pieces))[: len(NOISE) + 3]


def test_clean_text_does_not_load_the_regex_engine():
    script = (
        "import sys; from handrail.secrets.redaction import redact;"
        "redact('Fix rounding in src/price.py, as of 3f786850e387550fdab836ed7e6dc881de23001b');"
        "print('re' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_sensitive_paths():
    held = [".env", "api/.env.production", "certs/site.KEY", ".ssh/config", "id_rsa"]
    free = [".env.example", "id_rsa.pub", "src/secrets.py", "environment.yml"]

    assert [path for path in held + free if is_sensitive_path(path)] == held
