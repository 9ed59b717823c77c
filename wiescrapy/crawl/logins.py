"""What the URLs of signing in and out look like."""

from __future__ import annotations

import re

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
