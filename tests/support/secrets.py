"""Made-up secrets of the common kinds. They are put together here so that no scanner takes this file for a leak."""

CORE = "Zq7Xk2Lm9Pw4Rt6Vb8Nc3Hd5Jf1Gs0Ya"
PLANTED = [
    *(
        f"echo {prefix}{CORE}"
        for prefix in ("sk-ant-api03-", "sk-proj-", "ghp_", "github_pat_", "glpat-", "xoxb-", "npm_", "hf_")
    ),
    *(f"echo {prefix}{CORE}" for prefix in ("sk_" + "live_", "AIza", "pypi-", "eyJhbGciOiJIUzI1NiJ9.", "SG.")),
    f"export AWS_SECRET_ACCESS_KEY={CORE}",
    f"DB_PASSWORD='{CORE} x' ./run",
    f'curl -d {{"api_key": "{CORE}"}}',
    f'curl -d "{{\\"client_secret\\":\\"{CORE}\\"}}"',
    f"curl -H 'Authorization: Bearer {CORE}'",
    f"curl -H 'Authorization: Basic {CORE}'",
    f"curl -H 'x-api-key: {CORE}'",
    f"curl -H 'Cookie: theme=dark; sid={CORE}'",
    f"curl -u admin:{CORE} example.com",
    f"curl example.com?access_token={CORE}&a=1",
    f"psql postgres://admin:{CORE}@db/app",
    f"git clone https://{CORE}@example.com/a.git",
    f"mysql -u root -p{CORE}",
    f"deploy --token {CORE}",
    f"password: {CORE}",
    f"aws configure set aws_secret_access_key {CORE}",
    f"curl https://hooks.slack.com/services/T0/B0/{CORE}",
    f"-----BEGIN OPENSSH {'PRIVATE'} KEY-----\n{CORE}\n-----END OPENSSH {'PRIVATE'} KEY-----",
]
