"""Fake credentials, made at run time so that no token-shaped string is committed."""

import base64
import json
import random
import re
import string

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "A": string.ascii_uppercase + string.digits,
    "u": string.ascii_letters + string.digits + "_-",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "d": string.digits,
}

# The kind that `redact` reports, and templates for `fill`.
TOKEN_FORMATS = {
    "aws-access-key": ["AKIA{A16}", "ASIA{A16}"],
    "github-token": [
        "ghp_{a36}",
        "gho_{a36}",
        "ghs_{a36}",
        "ghs_{d6}_eyJ{u33}.eyJ{u300}.{u86}",
        "ghr_{a76}",
        "github_pat_{a22}_{a59}",
    ],
    "nuget-key": ["oy2{h43}"],
    "crates-io-token": ["cio{a32}", "cio_tp_{a32}"],
    "clojars-token": ["CLOJARS_{h60}"],
    "sourcegraph-token": ["sgp_{h40}", "sgp_{h16}_{h40}", "sgp_local_{h40}", "sgd_{h64}"],
    "gitlab-token": [
        "glpat-{u20}",
        "glpat-{u27}.01.{h9}",
        "glrt-{a20}",
        "glrtr-{a20}",
        "glwt-{u40}.01.{h9}",
        "glrt-t1_{u27}.{h9}",
    ],
    "openai-key": ["sk-{a48}", "sk-{h32}", "sk-proj-{u156}", "sk-svcacct-{u120}"],
    "anthropic-key": ["sk-ant-api03-{u93}AA", "sk-ant-oat01-{u95}"],
    "openrouter-key": ["sk-or-v1-{h64}"],
    "google-key": ["AIza{u35}", "AQ.Ab8{u47}"],
    "google-secret": ["GOCSPX-{u28}"],
    "google-token": ["ya29.{u120}", "1//0{u100}"],
    "slack-token": [
        "xoxb-{d12}-{d13}-{a24}",
        "xapp-1-{A11}-{d13}-{h64}",
        "xwfp-{d12}-{a32}",
        "xoxe.xapp-1-{a90}",
    ],
    "stripe-key": ["sk_live_{a24}", "rk_test_{a99}"],
    "webhook-secret": ["whsec_{a32}"],
    "npm-token": ["npm_{a36}"],
    "pypi-token": ["pypi-AgE{u150}"],
    "hugging-face-token": ["hf_{a34}"],
    "sendgrid-key": ["SG.{u22}.{u43}"],
    "twilio-key": ["SK{h32}"],
    "azure-secret": ["{a3}8Q~{a34}"],
    "azure-key": ["{a52}JQQJ99{a26}", "{b76}+ASt{b6}=="],
    "digitalocean-token": ["dop_v1_{h64}"],
    "shopify-token": ["shpat_{h32}"],
    "telegram-token": ["{d10}:AA{u33}"],
    "discord-token": ["M{a25}.{u6}.{u38}"],
    "vault-token": ["hvs.{u95}"],
    "age-key": ["AGE-SECRET-KEY-1{A58}"],
    "groq-key": ["gsk_{a52}"],
    "xai-key": ["xai-{a80}"],
    "supabase-key": ["sbp_{h40}", "sb_secret_{u31}"],
    "databricks-token": ["dapi{h32}", "dapi{h32}-2"],
    "docker-token": ["dckr_pat_{u27}"],
    "terraform-token": ["{a14}.atlasv1.{a67}"],
    "tailscale-key": ["tskey-auth-{a12}-{a32}"],
    "mailchimp-key": ["{h32}-us14"],
    "cloudflare-token": ["cfut_{a40}{h8}", "cfat_{a40}{h8}", "cfk_{a40}{h8}"],
    "vercel-token": ["vcp_{a56}", "vca_{a56}"],
    "netlify-token": ["nfp_{a36}", "nfu_{a36}"],
    "sentry-token": ["sntryu_{h64}", "sntryi_{h64}"],
    "buildkite-token": ["bkua_{h40}", "bkat_{a12}.{a60}"],
    "datadog-token": ["ddpat_{a22}_{a40}", "ddapp_{a34}"],
    "wandb-key": ["wandb_v1_{a27}_{a49}"],
    "langfuse-key": ["sk-lf-{h8}-{h4}-{h4}-{h4}-{h12}"],
    "dynatrace-token": ["dt0c01.{A24}.{A64}"],
    "dropbox-token": ["sl.{u135}", "sl.u.{u400}"],
    "fly-token": ["fo1_{u43}", "fm2_{b120}"],
    "1password-key": ["A3-{A6}-{A6}-{A5}-{A5}-{A5}-{A5}"],
    "jwt": ["eyJ{u33}.eyJ{u80}.{u43}", "eyJ{u40}..{u16}.{u60}.{u22}"],
}


def fill(template, seed=0):
    """Replace each `{a36}` with that many random characters of the alphabet named."""
    rng = random.Random(f"{template} {seed}")

    def characters(field):
        return "".join(rng.choices(_ALPHABETS[field[1]], k=int(field[2])))

    return re.sub(r"\{([aAubhd])(\d+)\}", characters, template)


def token(kind="github-token", seed=0):
    return fill(TOKEN_FORMATS[kind][0], seed)


def password(seed=0):
    return fill("Tr{d2}{a8}", seed)


def basic_login(seed=0):
    return base64.b64encode(f"deploy:{password(seed)}".encode()).decode()


def private_key(label="RSA PRIVATE KEY", seed=0, *, headers=()):
    lines = fill("{b64} " * 6 + "{b10}==", seed).split()
    return "\n".join([f"-----BEGIN {label}-----", *headers, *lines, f"-----END {label}-----"])


def service_account(seed=0):
    return json.dumps({"type": "service_account", "private_key": private_key(seed=seed) + "\n"})
