import pytest

from wiescrapy import Page

SAMPLES = [
    ("gbk", "北京市海淀区的图书馆每天早上八点开门，欢迎读者前来借阅各种书籍和杂志。"),
    ("big5", "臺北市大安區的圖書館每天早上八點開門，歡迎讀者前來借閱各種書籍和雜誌。"),
    ("cp932", "東京の図書館は毎朝八時に開きます。どなたでも本や雑誌を借りることができます。"),
    ("euc_jp", "東京の図書館は毎朝八時に開きます。どなたでも本や雑誌を借りることができます。"),
    ("iso2022_jp", "東京の図書館は毎朝八時に開きます。"),
    ("euc_kr", "서울의 도서관은 매일 아침 여덟 시에 문을 열고 누구나 책을 빌릴 수 있습니다."),
    ("cp1251", "Городская библиотека открывается каждое утро и выдаёт книги всем читателям."),
    ("koi8-r", "Городская библиотека открывается каждое утро и выдает книги всем читателям."),
    ("cp1253", "Η βιβλιοθήκη της πόλης ανοίγει κάθε πρωί και δανείζει βιβλία σε όλους."),
    ("cp1255", "הספרייה העירונית נפתחת בכל בוקר ומשאילה ספרים לכל הקוראים בעיר."),
    ("cp1256", "تفتح مكتبة المدينة أبوابها كل صباح وتعير الكتب لجميع القراء في المدينة."),
    ("cp874", "ห้องสมุดของเมืองเปิดทุกเช้าและให้ผู้อ่านทุกคนยืมหนังสือได้"),
    ("cp1250", "Książki można wypożyczać codziennie, a bibliotekę zamyka się późno. " * 4),
    ("cp1252", "La bibliothèque ouvre très tôt l’été, et prête même des cédéroms à 5 €. " * 3),
    ("utf-8", "北京 Москва Zürich"),
    ("utf-16", "北京 Москва Zürich"),
    ("utf-16-le", "北京 Москва Zürich"),
]


def html(text, declared=None):
    meta = f'<meta charset="{declared}">' if declared else ""
    return f"<html><head>{meta}</head><body>{'<div class=row></div>' * 200}<p>{text}</p>"


@pytest.mark.parametrize(("encoding", "text"), SAMPLES, ids=[name for name, _ in SAMPLES])
@pytest.mark.parametrize("meta", [None, "right", "iso-8859-1", "utf-8", "gb2312"])
@pytest.mark.parametrize("header", [None, "iso-8859-1", "utf-8"])
def test_text_is_read_whatever_is_declared(encoding, text, meta, header):
    body = html(text, encoding if meta == "right" else meta).encode(encoding)
    assert Page(body, charset=header).text == text.strip()


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("iso-8859-15", "5 €"), ("gbk", "北京"), ("windows-1250", "Łódź"), ("windows-1252", "£5")],
)
def test_a_declaration_settles_a_short_text(encoding, text):
    assert Page(html(text, encoding).encode(encoding)).text == text
    assert Page(html(text).encode(encoding), charset=encoding).text == text


@pytest.mark.parametrize(("encoding", "text"), [SAMPLES[0], SAMPLES[1], ("utf-8", SAMPLES[0][1])])
@pytest.mark.parametrize("declared", [True, False])
def test_one_broken_character_costs_only_itself(encoding, text, declared):
    body = html(f"{text}</p><p>" * 9 + "CUT", encoding if declared else None).encode(encoding)
    assert Page(body.replace(b"CUT", b"\xb1 ")).text.count(text) == 9
