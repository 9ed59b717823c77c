import pytest

from wiescrapy import Page
from wiescrapy.errors import InputError
from wiescrapy.page import decode_text, language_of

SAMPLES = [
    ("gbk", "zh", "北京市海淀区的图书馆每天早上八点开门，欢迎读者前来借阅各种书籍和杂志。"),
    ("big5", "zh", "臺北市大安區的圖書館每天早上八點開門，歡迎讀者前來借閱各種書籍和雜誌。"),
    ("shift_jis", "ja", "東京の図書館は毎朝八時に開きます。どなたでも本を借りることができます。"),
    ("euc-kr", "ko", "서울의 도서관은 매일 아침 여덟 시에 문을 열고 누구나 책을 빌릴 수 있습니다."),
    ("cp1251", "ru", "Городская библиотека открывается каждое утро и выдаёт книги читателям."),
    ("cp1251", "uk", "Міська бібліотека відкривається щоранку і видає книжки всім читачам."),
    ("cp1255", "he", "הספרייה העירונית נפתחת בכל בוקר ומשאילה ספרים לכל הקוראים בעיר."),
    ("cp1256", "ar", "تفتح مكتبة المدينة أبوابها كل صباح وتعير الكتب لجميع القراء في المدينة."),
    ("cp1252", "fr", "La bibliothèque ouvre très tôt l’été, et prête même des cédéroms à 5 €."),
]


@pytest.mark.parametrize(("encoding", "language", "text"), SAMPLES, ids=[s[1] for s in SAMPLES])
def test_a_page_is_read_in_its_encoding_and_language(encoding, language, text):
    for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16"):
        page = Page(f"<html lang=en><p>{text}</p>".encode(saved_as))
        assert (page.text, page.language) == (text, language)
        assert decode_text(text.encode(saved_as)) == text


def test_a_text_too_short_to_tell_has_the_declared_language():
    assert language_of("12 \x00\ud800\x85", "de") == "de"
    assert language_of("") is None


def test_the_header_beats_a_stale_meta_and_the_user_beats_both():
    body = "<meta charset=iso-8859-1><p>Işık ğ".encode("cp1254")
    assert Page(body, charset="windows-1254").text == "Işık ğ"
    assert Page(body, charset="utf-8", encoding="windows-1254").text == "Işık ğ"
    assert decode_text("é".encode("cp850"), "cp850") == "é"


def test_stray_bytes_cost_only_themselves():
    body = "<meta charset=utf-8><p>£4.50</p>".encode() + b"<footer>\xa9 Caf\xe9 cr\xe8me</footer>"
    assert Page(body).text == "£4.50"


@pytest.mark.parametrize("name", ["klingon", "zip", "a\0"])
def test_an_unknown_encoding_is_named(name):
    with pytest.raises(InputError, match="is no encoding"):
        decode_text(b"x", name)
