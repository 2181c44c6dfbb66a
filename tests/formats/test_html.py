from html.parser import HTMLParser

from hypothesis import given, settings
from hypothesis import strategies as st

from anamnex import Document, Mention, Relation
from anamnex.formats.html.view import PREVIEW_CHARACTERS, note_html
from anamnex.formats.writing import to_bytes
from tests.formats.annotated import ASTHMA, every_context, note


class View(HTMLParser):
    """The note as the view holds it: each character with the marks that cover it, and the tags."""

    def __init__(self, html):
        super().__init__()
        self.characters, self.tags, self.elements = [], [], set()
        self._is_inside, self._marks = False, []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.elements.add(tag)
        self._is_inside |= attributes.get("class") == "text"
        self._marks = [int(number) for number in attributes.get("data-marks", "").split()]
        self.tags += [attributes] * ("data-tag" in attributes)

    def handle_endtag(self, tag):
        self._is_inside, self._marks = self._is_inside and tag != "div", []

    def handle_data(self, data):
        self.characters += [(character, set(self._marks)) for character in data if self._is_inside]


@st.composite
def documents(draw):
    text = draw(st.text("a<>&\"' \n🤒𠮷熱", min_size=2, max_size=30))
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=5, unique=True).map(sorted)
    spans = sorted(tuple(zip(cuts[::2], cuts[1::2], strict=False)) for cuts in draw(st.lists(edges, max_size=6)))
    n_entities = draw(st.integers(0, len(spans)))
    mentions = [Mention(f"T{n}", "problem" if n < n_entities else "body", its) for n, its in enumerate(spans)]
    return Document(text=text, mentions=tuple(mentions)).checked()


@settings(derandomize=True, deadline=None, database=None)
@given(documents())
def test_the_text_is_whole_and_each_character_has_its_mentions(document):
    expected = [
        (character, {n for n, m in enumerate(document.mentions) if any(a <= place < b for a, b in m.spans)})
        for place, character in enumerate(document.text)
    ]
    view = View(note_html(document))
    assert view.characters == expected
    assert len(view.tags) == sum(len(mention.spans) for mention in document.mentions)


def test_no_field_becomes_markup():
    markup = "\"'><img src=x><script>"
    document = note(markup, markup, note_id=markup, attributes=[(markup, markup)], fields={markup: markup})
    assert not {"img", "script"} & View(note_html(document.replace(lang=markup, error=markup))).elements


def test_status_is_said_in_words_and_the_card_has_cues_and_codes():
    for document in every_context():
        [entity], [tag] = document.entities, View(note_html(document)).tags
        assert (tag["data-tag"] == "1") == (entity.affirmed and entity.temporality == "current")
    entity, cue = View(
        note_html(note("asthma", assertion="absent", codes=ASTHMA, attributes=[("negation", "no")]))
    ).tags
    assert (entity["data-tag"], cue["data-tag"]) == ("1 absent", "negation 1")
    assert "J45.909" in entity["title"] and "negation: no" in entity["title"]


def test_a_site_within_its_entity_is_marked_without_splitting_the_word():
    mentions = (Mention("T1", "problem", ((0, 2),)), Mention("T2", "body", ((0, 1),)))
    document = Document(text="胃癌", mentions=mentions, relations=(Relation("attrOf", "T2", "T1"),)).checked()
    view = View(note_html(document))
    assert view.characters == [("胃", {0, 1}), ("癌", {0})]
    assert [tag["data-tag"] for tag in view.tags] == ["1"]


def test_size_is_linear_however_mentions_pile_up():
    def size(n):
        mentions = [Mention(f"T{i}", "problem", ((i, 2 * n - i),)) for i in range(n)]
        mentions += [Mention(f"A{i}", "body", ((i, i + n),)) for i in range(n)]
        links = [Relation("attrOf", *pair) for i in range(n) for pair in [("A0", f"T{i}"), (f"A{i}", "T0")]]
        return len(note_html(Document(text="x" * 2 * n, mentions=tuple(mentions), relations=tuple(links)).checked()))

    assert size(2000) < 4.5 * size(500)


def test_a_file_holds_a_long_note_whole_and_a_notebook_says_what_it_cut():
    document = note("sepsis", before="x" * (PREVIEW_CHARACTERS - 3))
    assert len(View(to_bytes([document], "html").decode()).characters) == len(document.text)
    assert len(View(document._repr_html_()).characters) == PREVIEW_CHARACTERS
    assert "Only the first 200,000" in document._repr_html_()
