"""Tokens that their vendors mark with a prefix, and the flags that take a password."""

# Pattern id: (the prefixes, what follows one). Every repeat is bounded, so a scan stays linear.
PREFIXED: dict[str, tuple[tuple[str, ...], str]] = {
    "aws-access-key-id": (("AKIA", "ASIA", "ABIA", "ACCA"), r"[A-Z0-9]{16}\b"),
    "github-token": (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{20,255}"),
    "github-fine-grained-token": (("github_pat_",), r"\w{22,255}"),
    "gitlab-token": (("glpat-", "glrt-", "gldt-", "glptt-"), r"[\w-]{20,255}(?:\.\w{2,20}){0,2}"),
    "slack-token": (("xox",), r"[abeoprs](?:\.xox[bp])?-[A-Za-z0-9-]{10,255}"),
    "slack-app-token": (("xapp-",), r"\d-[A-Za-z0-9-]{20,255}"),
    "slack-webhook": (("hooks.slack.com/",), r"[a-z]{8,9}/[A-Z0-9/]{10,60}/\w{20,60}"),
    "discord-webhook": (("discord.com/api/webhooks/",), r"\d{15,22}/[\w-]{40,100}"),
    "stripe-key": (("sk_live_", "sk_test_", "rk_live_", "rk_test_"), r"[A-Za-z0-9]{16,255}"),
    "webhook-secret": (("whsec_",), r"[A-Za-z0-9+/]{24,100}={0,2}"),
    "google-api-key": (("AIza",), r"[\w-]{30,45}"),
    "google-oauth-secret": (("GOCSPX-",), r"[\w-]{24,40}"),
    "google-oauth-token": (("ya29.",), r"[\w.-]{30,1000}"),
    "anthropic-key": (("sk-ant-",), r"[\w-]{20,255}"),
    "openai-style-key": (("sk-",), r"[\w-]{16,255}"),
    "hugging-face-token": (("hf_",), r"[A-Za-z0-9]{34,40}\b"),
    "groq-key": (("gsk_",), r"[A-Za-z0-9]{48,60}"),
    "replicate-token": (("r8_",), r"[A-Za-z0-9]{37,40}"),
    "npm-token": (("npm_",), r"[A-Za-z0-9]{36}\b"),
    "pypi-token": (("pypi-Ag",), r"[\w-]{50,1000}"),
    "rubygems-key": (("rubygems_",), r"[a-f0-9]{48}"),
    "docker-token": (("dckr_pat_", "dckr_oat_"), r"[\w-]{24,64}"),
    "sendgrid-key": (("SG.",), r"[\w-]{20,24}\.[\w-]{39,50}"),
    "twilio-key": (("SK",), r"[a-f0-9]{32}\b"),
    "brevo-key": (("xkeysib-",), r"[a-f0-9]{64}-\w{16}"),
    "shopify-token": (("shpat_", "shpss_", "shpca_", "shppa_"), r"[a-fA-F0-9]{32}"),
    "square-token": (("sq0atp-", "sq0csp-"), r"[\w-]{22,60}"),
    "digitalocean-token": (("dop_v1_", "doo_v1_", "dor_v1_"), r"[a-f0-9]{64}"),
    "databricks-token": (("dapi",), r"[a-f0-9]{32}\b"),
    "doppler-token": (("dp.pt.", "dp.st.", "dp.sa."), r"(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,44}"),
    "vault-token": (("hvs.", "hvb."), r"[\w-]{24,300}"),
    "pulumi-token": (("pul-",), r"[a-f0-9]{40}"),
    "postman-key": (("PMAK-",), r"[a-f0-9]{24}-[a-f0-9]{34}"),
    "linear-key": (("lin_api_",), r"[A-Za-z0-9]{40}"),
    "atlassian-token": (("ATATT3",), r"[\w=-]{100,300}"),
    "grafana-token": (("glsa_", "glc_"), r"[\w+/]{32,400}={0,2}"),
    "new-relic-key": (("NRAK-",), r"[A-Z0-9]{27}"),
    "sentry-token": (("sntrys_", "sntryu_"), r"[\w+/=]{60,400}"),
    "supabase-token": (("sbp_", "sb_secret_"), r"[\w-]{30,60}"),
    "planetscale-token": (("pscale_tkn_", "pscale_pw_"), r"[\w.-]{32,64}"),
    "age-secret-key": (("AGE-SECRET-KEY-1",), r"[A-Z0-9]{58}"),
    "jwt": (("eyJ",), r"[\w-]{8,500}+\.[\w-]{8,16000}+\.[\w-]{8,2000}"),
}

# Ids and keys that look random but are made to be shown.
PUBLIC_PREFIXES = (
    *("pk_", "phc_", "sb_publishable_", "age1", "bc1", "Qm", "bafy"),
    *("toolu_", "srvtoolu_", "call_", "msg_", "req_", "resp_", "ses_", "chatcmpl-", "run_"),
    *("cs_", "pi_", "price_", "evt_"),
)
# How images, archives, certificates and SSH public keys begin in base64.
ENCODED_FILES = ("iVBOR", "/9j/", "R0lGOD", "H4sI", "UEsDB", "MII", "MFkw", "MCow", "AAAA")

_OPTIONS = r"(?:-[A-Za-z]{1,9} (?:\d{1,9} )?){0,6}"
# With -b the operands are a file, a user and the password. With -n too, there is no file.
_BEFORE_HTPASSWD = (
    rf"(?={_OPTIONS}-[A-Za-z]{{0,4}}b)"
    rf"(?>(?={_OPTIONS}-[A-Za-z]{{0,4}}n){_OPTIONS}|{_OPTIONS}\S{{1,200}} )\S{{1,64}} "
)
# How programs' names begin, and the pattern of the flag that their password follows.
PASSWORD_FLAGS: tuple[tuple[tuple[str, ...], str], ...] = (
    (("mysql", "mariadb"), r"(?:-p(?!roject\b|rint\b|ath\b|rune\b)|--password[= ])"),
    (("sshpass",), r"(?<=sshpass )(?:-v )?-p ?"),
    (("7z", "unrar"), r"-p"),
    (("mongo", "docker login", "podman login", "registry login"), r"(?:-p |--password[= ])"),
    (("az login", "acr login", "oc login", "cf login"), r"(?:-p |--password[= ])"),
    (("redis-cli", "valkey-cli"), r"(?:-a|--pass) "),
    (("sqlcmd", "ipmitool", "mosquitto_", "unzip", "zip"), r"-P ?"),
    (("ldap",), r"-w "),
    (("smbclient", "rpcclient"), r"-U ?[\w\\/.@-]{1,64}%"),
    (("openssl",), r"(?:-pass(?:in|out|word)? pass:|-k )"),
    (("keytool", "jarsigner"), r"-(?:src|dest)?(?:store|key)pass "),
    (("htpasswd",), _BEFORE_HTPASSWD),
    (("identified",), r"""(?i:by) (?=["'])"""),
)
