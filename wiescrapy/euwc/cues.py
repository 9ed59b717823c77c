"""What labels, class names and the form of a text suggest, in Chinese and English.

Cues only add to the tagger's evidence or take from it. A label that is not listed is neutral.
"""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache


class Cue(Enum):
    NAME = "name"
    ADDRESS = "address"
    PLACE = "place"
    """A kind of place, such as a school, which a name usually follows."""
    PARTY = "party"
    """An organisation that has to do with the place, such as its owner."""
    OTHER = "other"
    UNKNOWN = "unknown"


def _words(*lines: str) -> str:
    return "|".join(word for line in lines for word in line.split())


_ADDRESS = _words(
    "(?<![网網遗遺旧舊])址 坐落 座落 住所 位置 地[点點] 所在地 [门門]牌 [经經][营營][场場]所",
    r"\baddress \baddr \blocation \bwhere \badresse \banschrift \bdirección \bindirizzo",
)
_NAME = _words(
    r"名[称稱字] 全[称稱] [店校院园園馆館厂廠社盘盤司户戶构構]名 字[号號] ^商[户戶家号號] \bname"
)
_PLACE = _words(
    "[场場][馆館所地] 小[区區] [楼樓][盘盤] [学學]校 幼[儿兒][园園] [医醫]院 院所 [诊診]所",
    "[门門酒书書药藥分饭飯]店 店[铺鋪家] 商[户戶家铺] [网網站景考]点 景[区區] 餐[厅廳] 支行",
    r"^(?:[单單]位|公司|企[业業]|[机機][构構])$ \bvenue \brestaurant \bhotel \bstore \bschool",
)
_PARTY = _words(
    "[单單]位 公司 企[业業] [机機][构構] [开開][发發]商 供[应應]商 物[业業] [业業]主 品牌",
    "[运運][营營]方? [营營][运運] [主承举舉协協][办辦][方者]? 部[门門] 集[团團]",
    r"\bcompany \bowner \boperator \bmanage\w+ \borgani[sz]\w+",
)
_OTHER = _words(
    "[电電][话話] 手[机機] [传傳]真 [热熱专專][线線] [邮郵][编編箱件] [网網][址站] [时時][间間]",
    "日期 姓名 [联聯][系絡繫](?:人|方式) [负負][责責]人 法人 代表人? 作者 [来來]源 [编編][辑輯]",
    "[类類][型别別] 分[类類] 性[质質] [状狀][态態] 等[级級] [编編序证證][号號] 代[码碼] 面[积積]",
    "[价價]格 人均 [评評]分 [标標][签籤] 交通 公交 地[铁鐵] 捷[运運] 路[线線] 附近",
    "周[边邊] [县縣]市 省份 行政[区區] [范範][围圍] [简簡]介 [备備][注註] [区區][县縣] 主[营營]",
    "(?:^|[属屬在近])(?:商圈|[区區]域|地[区區]|城市|街[镇道]|[乡鄉][镇鎮]|[车車]站)",
    r"\b(?:tele)?phone \btel \bfax \be-?mail \bwebsite \bhours \bdate \bprice \bcategory \btype",
    r"\bcuisine \brating \bcity \bregion \bneighbou?rhood \bdirections \bnearby \bauthor",
)
# These overrule the word that a label ends with: an e-mail address, a product's name.
_NEVER = re.compile(
    _words(
        "[邮郵][箱件] [网網][站页頁络絡] [链鏈]接 下[载載] [当當]前位置 [您你]的位置 [现現]在位置",
        "曾用 英文 外文 [产產商]品 [职職岗崗]位 [许許]可 [证證][书書] [课課]程 文件",
        "[费費]用 用[户戶]名 ^附近 ^周[边邊] ^[别別]名 [简簡][称稱] [发發][货貨]",
        r"主管 .[机機][关關] ^[机機][关關]$ 上[级級] 股[东東]",
        r"mail \bweb \bip \burl \buser \bmember",
    )
)
_ENDINGS = [
    (cue, re.compile(f"(?:{words})$"))
    for cue, words in (
        (Cue.ADDRESS, _ADDRESS),
        (Cue.NAME, _NAME),
        (Cue.OTHER, _OTHER),
        (Cue.PLACE, _PLACE),
        (Cue.PARTY, _PARTY),
    )
]
_LONGEST = {Cue.PLACE: 3, Cue.PARTY: 6}
_LONGEST_BARE = {Cue.ADDRESS: 10, Cue.NAME: 10, Cue.OTHER: 7}
_DECORATION = re.compile(
    r"^\W*(?:[\d一二三四五六七八九十]+[.、)）])?\W*|[(（][^()（）]*[)）]\W*$|\W+$"
)
_SPACED_OUT = re.compile(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])")

_NUMBER = r"[\d一二三四五六七八九十百零〇]"
_STREET = _words(
    "street st avenue ave road rd boulevard blvd drive dr lane ln way highway hwy parkway pkwy",
    "place pl square sq court ct plaza terrace via viale piazza corso rue calle avenida rua",
)
_HOUSE = re.compile(
    rf"[路街道巷弄段村里同][^\s，。]{{0,6}}? ?{_NUMBER}[\d\-－之、~A-Z甲乙]* ?"
    r"[号號弄](?![线線口出])"
    rf"|\b\d+\w? (?:[\w.'-]+ ){{1,4}}(?:{_STREET})\b|\b(?:{_STREET}) (?:[\w.'-]+ ){{1,4}}\d+\b"
    r"|(?:stra(?:ß|ss)e|str\.|straat|weg|gatan) \d|[^\W\d], (?:[A-Z]{2} )?\d{5}\b",
    re.IGNORECASE,
)
_UNNUMBERED = re.compile(
    r"[路街道].{0,12}(?:交[叉汇匯会會界]|[交路]口|[东東南西北](?:[侧側段]|[行约]?\d+米)|[对對]面)"
    r"|..[镇鎮乡鄉].{2,8}[村路街](?![站道])|[区區县縣市镇鎮].{0,10}(?:[工产產][业業][园園区區]|[开開][发發][区區])"
)
_SPECIFIC = re.compile(
    rf"\d|..[路街巷弄村号號楼樓厦廈]|..[镇鎮]..|大道|胡同|[广廣][场場]|[园園][区區]|\b(?:{_STREET})\b",
    re.IGNORECASE,
)
_DIRECTIONS = re.compile(
    r"地[铁鐵]|捷[运運]|公交|公[车車]|[号號][线線]|步行|乘坐|\d(?:米|公里|k?m\b)"
)
_TOWN_LINE = re.compile(
    r"[A-Z][\w .'-]{1,30},? (?:[A-Z]{2},? \d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})"
    r"|\d{5} [A-Z][^\W\d]+"
)
_REGION = re.compile(r"\D{1,20}(?:[省市区區县縣州镇鎮乡鄉]|街道)\W*")
_PLACEHOLDER = re.compile(
    r"(?:[暂暫]?[无無]|未(?:知|填|提供|公[开開])|不[详詳]|待(?:定|[补補]充|完善)|同上|保密)"
    r"(?:[写寫]|[数數][据據]|[资資]料|信息|地址)?|[暂暫][无無].*|n/?a|none|null|unknown|tb[ad]|[\W\d_]*"
    r"|https?://.*|.*(?:\{\{.*\}\}|\$\{.*\}|<%.*%>).*",
    re.IGNORECASE,
)
_NAME_CLASS = re.compile(r"name|\btit|title|\bfn\b|\borg\b")
_ADDRESS_CLASS = re.compile(r"addr|\badr\b|\badd\b|street|location|dizhi")


def tidy_label(text: str) -> str:
    """Return a label without its numbering, colon, remark and the spaces that justify it."""
    return _SPACED_OUT.sub("", _DECORATION.sub("", text)).lower()


@lru_cache(maxsize=8192)
def cue_of(label: str) -> Cue:
    if _is_prompt(label):
        return Cue.UNKNOWN
    if _NEVER.search(label):
        return Cue.OTHER
    cue = next((cue for cue, ending in _ENDINGS if ending.search(label)), Cue.UNKNOWN)
    # Names end in these words too, and are longer.
    length = label.count(" ") * 4 if label.isascii() else len(label)
    return Cue.UNKNOWN if length > _LONGEST.get(cue, 16) else cue


@lru_cache(maxsize=8192)
def is_label(text: str) -> bool:
    """Whether a text can be told for a label by its words alone."""
    label = tidy_label(text)
    if _is_prompt(label):
        return False
    if label.isascii() and (len(label) > 20 or label.count(" ") > 1):
        return False
    length = 0 if label.isascii() else len(label)
    return any(
        length <= _LONGEST_BARE.get(cue, -1) and ending.search(label) for cue, ending in _ENDINGS
    )


def _is_prompt(label: str) -> bool:
    return label.startswith(("请", "請", "please", "enter "))


def promises_street(label: str) -> bool:
    """Whether a label announces an address, where others like it may give only a town."""
    return cue_of(label) is Cue.ADDRESS and label.endswith(("址", "落", "住所", "address"))


def stem_of(label: str) -> str:
    """Return whose name or address a label announces: `公司` for `公司地址`."""
    return re.sub(r"(?:名[称稱]|地址|[坐座]落|位置|name|address)$", "", label).strip()


def class_cue(names: str) -> Cue:
    if _ADDRESS_CLASS.search(names):
        return Cue.ADDRESS
    return Cue.NAME if _NAME_CLASS.search(names) else Cue.UNKNOWN


def has_house_number(text: str) -> bool:
    return _HOUSE.search(text) is not None


def has_address_form(text: str) -> bool:
    """Whether a text locates something by a house number, a crossing or a village."""
    return has_house_number(text) or _UNNUMBERED.search(text) is not None


def is_specific(text: str) -> bool:
    """Whether a location is finer than a town or a district."""
    return _SPECIFIC.search(text) is not None


def is_directions(text: str) -> bool:
    return _DIRECTIONS.search(text) is not None and not has_address_form(text)


def is_figure(text: str) -> bool:
    """Whether a text is mostly digits, as counters, dates and telephone numbers are."""
    return sum(map(str.isdigit, text)) > 0.45 * len(text)


def is_town_line(text: str) -> bool:
    return _TOWN_LINE.fullmatch(text) is not None


def is_street_line(text: str) -> bool:
    return (
        len(text) < 80
        and any(map(str.isdigit, text))
        and not is_figure(text)
        and not is_town_line(text)
    )


def is_region(text: str) -> bool:
    return _REGION.fullmatch(text) is not None


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text) is not None
