"""CoNLL and its relatives."""

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.cli.convert import convert as spacy_convert
from spacy.tokens import DocBin

from case_frames.convert import convert
from case_frames.corpus.token_tags import bracketed_runs, prefixed, tagged_runs
from case_frames.documents import Annotation, Document
from case_frames.readers import read_documents
from prolog.errors import SkippedDocument, SortalError, SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")


@pytest.fixture
def read(folder, fillers):
    def texts_and_fillers(text, name="a.conll"):
        return [(d.text, fillers(d)) for d in read_documents(folder({name: text}) / name)]

    return texts_and_fillers


@pytest.mark.parametrize("gap", ["\t", " "])
def test_a_comment_is_no_word_even_if_it_ends_like_a_tag(read, gap):
    text = "# sent_id = 1\n# text = Tovan sent an E-mail\n1|Tovan|B-PER\n2|#|O\n# plan B-x\n3|a|O\n"
    assert read(text.replace("|", gap)) == [("Tovan # a", [("PER", "Tovan")])]


def test_a_word_may_start_with_a_hash(read):
    text = "# text = #win O\n#win B-tag\n# O\nnow O\n"
    assert read(text) == [("#win # now", [("tag", "#win")])]


BANK = [("ORG", "Bank of Oslo"), ("LOC", "Oslo")]


@pytest.mark.parametrize(
    "text",
    [
        "1\tBank\tB-ORG\tO\n2\tof\tI-ORG\tO\n3\tOslo\tI-ORG\tB-LOC\n",
        "Bank NN B-NP B-ORG _\nof IN B-PP I-ORG _\nOslo NNP B-NP I-ORG B-LOC\n",
        "Bank B-ORG\nof I-ORG\nOslo L-ORG|U-LOC\n",
        "Bank (ORG*\nof *\nOslo (LOC*))\n",
        "#begin document (a); part 000\n"
        "a 0 0 Bank NN  (TOP(NP* - - - - (ORG*   (V*)   (1\n"
        "a 0 1 of   IN  *        - - - - *       (ARG1* -\n"
        "a 0 2 Oslo NNP *))      - - - - (LOC))  *)     1)\n\n#end document\n",
    ],
)
def test_nested_names_are_read_and_syntax_is_not(read, text):
    assert read(text) == [("Bank of Oslo", BANK)]


def test_an_inner_layer_may_be_empty(read):
    text = "1\tQuandle\tB-ORG\tO\n2\thired\tO\tO\n3\tMirela\tB-PER\tO\n"
    assert read(text) == [("Quandle hired Mirela", [("ORG", "Quandle"), ("PER", "Mirela")])]


def test_chunks_are_fillers_only_if_nothing_else_is_tagged(read):
    assert read("He PRP B-NP\nleft VBD O\n") == [("He left", [("NP", "He")])]
    assert read("He PRP B-NP O\nleft VBD B-VP O\n") == [("He left", [])]


def test_two_taggings_of_the_same_names_are_not_merged(read):
    with pytest.warns(SortalWarning, match="only the later one"):
        assert read("Ada B-P B-P\nin O O\nOslo B-L O\n") == [("Ada in Oslo", [("P", "Ada")])]


@pytest.mark.parametrize("name", ["a.conll", "train.txt"])
@pytest.mark.parametrize(
    ("tags", "slot"),
    [
        ("PERSON PERSON PERSON", "PERSON"),
        ("B I I", "entity"),
        ("I I I", "entity"),
        ("B M E", "entity"),
        ("B-P M-P E-P", "P"),
        ("I-P I-P E-P", "P"),
        ("b-p i-p i-p", "p"),
        ("P-B P-I P-I", "P"),
    ],
)
def test_other_schemes(read, name, tags, slot):
    text = "Ada {}\nvan {}\nPark {}\nleft O\n\nIt O\nrained O\nhard O\n".format(*tags.split())
    assert read(text, name) == [
        ("Ada van Park left", [(slot, "Ada van Park")]),
        ("It rained hard", []),
    ]


@pytest.mark.parametrize("name", ["a.bio", "a.txt"])
def test_the_tag_may_come_first(read, name):
    text = "O\tfilms\nO\tby\nB-DIRECTOR\tmirela\nI-DIRECTOR\tvoss\n"
    assert read(text, name) == [("films by mirela voss", [("DIRECTOR", "mirela voss")])]


def test_a_heading_is_no_word(read):
    assert read("word\ttag\nAda\tPERSON\nleft\tO\n") == [("Ada left", [("PERSON", "Ada")])]


def test_a_mistyped_tag_is_named_and_is_no_new_scheme(read):
    with pytest.warns(SkippedDocument, match=r"a.conll:3: .* 'Bo PER'"):
        assert read("Ada B-PER\n\nBo PER\nleft O\n") == [("Ada", [("PER", "Ada")])]


def test_a_word_with_a_space_is_not_cut_in_silence(read):
    with pytest.warns(SortalWarning, match=r"a.conll:2: .* 'New'"):
        read("in O\nNew York B-LOC\ntoday O\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [("O UH\nmy PRP\nmy PRP\n", "no column holds tags"), ("a (P*\nb *\n", r"\(P is not closed")],
)
def test_columns_that_cannot_be_read_are_refused(read, text, message):
    with pytest.raises(SortalError, match=f"a.conll:1: {message}"):
        read(text)


CONLLU = """# newdoc id = first
# text = Mirela didn't.
1 Mirela Mirela PROPN NNP _ 2 nsubj _ NER=B-PER
2-3 didn't _ _ _ _ _ _ _ SpaceAfter=No
2 did do AUX VBD _ 0 root _ NER=O
3 n't not PART RB _ 2 advmod _ _
3.1 leave leave VERB VB _ _ _ 2:conj _
4 . . PUNCT . _ 2 punct _ _

1 New~York New~York PROPN NNP _ 0 root _ SpaceAfter=No|name=B-LOC

# newdoc
1 # # SYM NN _ 0 root _ _
"""


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_conllu_gives_its_words_and_the_names_in_misc(folder, fillers, name):
    text = "".join(
        line if line[0] == "#" else line.replace(" ", "\t").replace("~", " ")
        for line in CONLLU.splitlines(keepends=True)
    )
    first, second = read_documents(folder({name: text}))
    assert (first.id, first.text, second.text) == ("first", "Mirela did n't .\n\nNew York", "#")
    assert fillers(first) == [("PER", "Mirela"), ("LOC", "New York")]


def test_a_lemma_of_conllu_is_no_tag(read):
    rows = "1 Send send VERB VB _ 0 root _ _\n2 E-mail E-mail NOUN NN _ 1 obj _ _\n"
    assert read(rows.replace(" ", "\t")) == [("Send E-mail", [])]


def test_tags_in_the_third_of_ten_columns_are_read(read):
    rows = "1 Mirela B-PER _ _ _ 2 nsubj _ _\n2 left O _ _ _ 0 root _ _\n"
    assert read(rows.replace(" ", "\t")) == [("Mirela left", [("PER", "Mirela")])]


def test_label_studio_writes_one_docstart_for_all_its_tasks(read):
    text = "-DOCSTART- -X- O\nMirela -X- _ B-PER\njoins -X- _ O\n\nTovan -X- _ B-PER\n\n"
    assert read(text) == [("Mirela joins", [("PER", "Mirela")]), ("Tovan", [("PER", "Tovan")])]


def test_a_comment_may_name_the_document(folder):
    [document] = read_documents(folder({"a.conll": "-DOCSTART-\tO\n# id = a b\n\nA\tO\n\nB\tO\n"}))
    assert (document.id, document.text) == ("a b", "A\n\nB")


def test_spacy_converts_what_is_written(tmp_path):
    names = Annotation(0, 11, "meeting room"), Annotation(18, 21, "who")
    corpus = [Document("a 1%.txt", "Kestrel\nWay. Then Ada # 1", names), Document("b", "Hi")]
    losses = convert(corpus, "conll", tmp_path / "x.conll")
    assert set(losses["kind"]) == {"spacing", "slot name"}
    spacy_convert(tmp_path / "x.conll", tmp_path, converter="ner", file_type="spacy")
    docs = DocBin().from_disk(tmp_path / "x.spacy").get_docs(spacy.blank("en").vocab)
    assert [(doc.text, [(e.label_, e.text) for e in doc.ents]) for doc in docs] == [
        ("Kestrel Way . Then Ada # 1 ", [("meeting_room", "Kestrel Way"), ("who", "Ada")]),
        ("Hi ", []),
    ]


@given(
    st.lists(st.tuples(st.sampled_from(["", "P", "L-x"]), st.integers(1, 4)), max_size=6),
    st.sampled_from(["BIIB", "BIES", "BILU", "BMES", "BMEW", "IIEE", "brackets"]),
)
def test_every_scheme_gives_back_its_runs(pieces, scheme):
    tags, runs = [], []
    for slot, length in pieces:
        if scheme == "brackets":
            begin, inside, end, single, outside = f"({slot}*", "*", "*)", f"({slot})", "*"
        else:
            begin, inside, end, single, outside = *(f"{letter}-{slot}" for letter in scheme), "O"
        runs += [(len(tags), len(tags) + length, slot)] * bool(slot)
        marked = [single] if length == 1 else [begin, *[inside] * (length - 2), end]
        tags += marked if slot else [outside] * length
    if scheme == "brackets":
        assert list(bracketed_runs(tags)) == runs
    else:
        assert list(tagged_runs([prefixed(tags)[tag] for tag in tags])) == runs


@pytest.mark.parametrize("heading", ["", "Word Tag\n", "TOKEN NE\n"])
def test_a_first_word_with_the_tag_ne_is_no_heading(folder, fillers, heading):
    [document] = read_documents(folder({"a.conll": f"{heading}Ada NE\nleft O\n"}))
    assert (document.text, fillers(document)) == ("Ada left", [("NE", "Ada")])
