"""What the URLs of signing in and out look like."""

from __future__ import annotations

import re

SIGN_IN = re.compile(
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?[io]n|anmelden|einloggen|connexion|se connecter"
    r"|iniciar[-_ ]sesi[oó]n|inloggen|войти|вход)(?![a-z])|登录|登入|ログイン|로그인",
    re.IGNORECASE,
)
SIGN_OUT = re.compile(
    r"(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|abmelden|ausloggen"
    r"|d[ée]connexion|se d[ée]connecter"
    r"|cerrar[-_ ]sesi[oó]n|uitloggen|выйти|выход)(?![a-z])|退出|登出|注销|ログアウト|로그아웃",
    re.IGNORECASE,
)
_LOGIN_PATH = re.compile(
    r"[^/]*//[^?#]*/(?:wp-)?(?:log|sign)[-_]?[io]n(?:\.\w+)?/?(?:[?#;]|$)", re.IGNORECASE
)


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_PATH.match(url))
