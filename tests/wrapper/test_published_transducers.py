import random

import pytest

from tests.wrapper.pages import detail, framed, learn, listing, words
from wiescrapy import InputError, Page, Wrapper
from wiescrapy.page.tokens import text_of
from wiescrapy.wrapper.scoring import Score


def test_tokens_are_tags_words_numbers_and_marks():
    page = Page("<p>Caf&eacute; <b>£1,250.50</b>, 书店</p><script>let x</script><p>end")
    shown = "<p> Café <b> £ 1,250.50 </b> , 书 店 </p> <script> </script> <p> end </p>"
    assert [token.text for token in page.tokens[2:-2]] == shown.split()
    assert text_of(page.tokens) == "Café £1,250.50, 书店 end"


@pytest.mark.parametrize("make", [detail, listing])
def test_it_reads_its_examples_back_after_saving(make):
    wrapper = Wrapper.from_bytes(learn(make, method="published").to_bytes())
    assert (wrapper.method, wrapper.network) == ("published", "mlp")
    assert wrapper.reads_lists == (make is listing)
    score = Score()
    for html, records in map(make, range(3)):
        score.add(records, wrapper.extract(html))
    assert score.values.f1 > 0.9


@pytest.mark.parametrize("network", ["mlp", "rbf", "perceptron"])
def test_each_network_finds_new_values_between_known_tokens(network):
    def make(number):
        shown = f"<p>Code: <b>No {number}</b>. It is kept in the back room of the shop.</p>"
        return shown, [{"code": f"No {number}"}]

    wrapper = learn(make, 30, method="published", network=network)
    found = [wrapper.extract(make(number)[0]) == make(number)[1] for number in range(50, 60)]
    assert sum(found) >= 8


@pytest.mark.parametrize("network", ["mlp", "rbf", "perceptron"])
def test_each_network_reads_long_pages_that_it_did_not_learn_from(network):
    def make(seed):
        draw = random.Random(seed)
        html, [record] = detail(seed, "<h1>{title}</h1><p class='by'>{maker}</p>@<b>{price}</b>@")
        record["tags"] = words(draw, draw.randint(1, 4)).split()
        tags = "".join(f"<li>{tag}</li>" for tag in record["tags"])
        offer = "<p class='offer'>{}</p><div><b>${}</b></div>"
        others = "".join(offer.format(words(draw, 9), n) for n in range(draw.randint(20, 40)))
        html = html.replace("@", f"<ul class='tags'>{tags}</ul>", 1).replace("@", others)
        return html.replace("<body>", f"<body><noscript>{words(draw, 3)}</noscript>"), [record]

    wrapper = Wrapper.from_bytes(learn(make, 12, method="published", network=network).to_bytes())
    score = Score()
    for html, records in map(make, range(50, 60)):
        score.add(records, wrapper.extract(html))
    assert score.values.f1 >= 0.9


def test_a_field_may_be_a_list_of_records():
    html = framed("<h1>Lamp</h1><ul><li><b>Red</b> 4</li><li><b>Blue</b> 7</li></ul>")
    offers = [{"colour": "Red", "stock": "4"}, {"colour": "Blue", "stock": "7"}]
    records = [{"title": "Lamp", "offers": offers}]
    assert Wrapper.learn([(html, records)], method="published").extract(html) == records


def test_attributes_are_refused():
    with pytest.raises(InputError, match="reads only text"):
        Wrapper.learn([('<img alt="Lamp">', [{"title": "Lamp"}])], method="published")
