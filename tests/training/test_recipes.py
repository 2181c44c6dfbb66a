"""Every recipe learns a tiny corpus, saves, and reloads."""

import pytest
import spacy
import transformers
from spacy.training import Example
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

import anamnex
from anamnex import InputError
from anamnex.evaluation.scores import score
from anamnex.task.recipe_files import load_recipe, recipe_names
from anamnex.training.distillation import teach
from anamnex.training.examples import Corpus
from anamnex.training.train import train
from tests import tiny

JAPANESE = [name for name in recipe_names() if load_recipe(name).tagger.folded_field]


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    """A small BERT and a small spaCy parser, each in a folder as a user would have them."""
    folder = tmp_path_factory.mktemp("tools")
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *(p + c for c in "abcdefghijklmnopqrstuvwxyz0123456789./" for p in ("", "##")),
    ]
    tokenizer = Tokenizer(models.WordPiece({piece: n for n, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder / "bert")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder / "bert")

    pipeline = spacy.blank("en")
    pipeline.add_pipe("parser", config={"min_action_freq": 1})
    tree = {"heads": [1, 1, 1, 1], "deps": ["nsubj", "ROOT", "obj", "punct"]}
    pipeline.initialize(lambda: [Example.from_dict(pipeline.make_doc("She has fever."), tree)])
    pipeline.to_disk(folder / "parser")
    return {"encoder": str(folder / "bert"), "parser": str(folder / "parser")}


def learned(folder, notes):
    return score(notes, anamnex.load(folder).pipe(notes))


@pytest.mark.parametrize("name", [name for name in recipe_names() if name not in JAPANESE])
def test_recipes_that_link(name, tools, tmp_path):
    train([Corpus(tiny.english())], tmp_path, recipe=tiny.small(name).with_tools(**tools))
    scores = learned(tmp_path, tiny.english(10, seed=2))
    assert scores["mentions/problem"].f1 > 90
    # The papers' tags are flat, so the body sites inside problems, and their links, are out of reach.
    assert scores["relations"].precision > 85 and scores["relations"].recall > 55


@pytest.mark.parametrize("name", JAPANESE)
def test_recipes_whose_tags_carry_the_modality(name, tmp_path):
    (tmp_path / "terms.csv").write_text("発熱,R50.9\n肺炎,J18.9\n", encoding="utf-8")
    train([Corpus(tiny.japanese())], tmp_path / "model", recipe=tiny.small(name), dictionary=tmp_path / "terms.csv")
    scores = learned(tmp_path / "model", tiny.japanese(10, seed=2))
    assert scores["mentions"].f1 > 90
    assert scores["modality/negative"].f1 > 90 or name in ("crf-unigram", "crf-bigram")


@pytest.mark.parametrize(("name", "option"), [("char-bilstm-icd", "--dictionary"), ("miwa-bansal", "--parser")])
def test_a_recipe_names_what_it_lacks(name, option, tmp_path):
    with pytest.raises(InputError, match=option):
        train([Corpus(tiny.english())], tmp_path, recipe=load_recipe(name))


@pytest.mark.parametrize(
    "content",
    ["[training]\nalfa = 0.3", "[training]\nalpha = 7", "[training", 'extends = "fest"', "", "a = " + "[" * 5000],
)
def test_a_bad_recipe_file_is_named(content, tmp_path):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(InputError, match=r"mine\.toml"):
        load_recipe(tmp_path / "mine.toml")


def test_a_teacher_labels_plain_notes(tools, tmp_path):
    plain = tiny.english(5, seed=4)
    recipe = tiny.small("transformer").with_tools(**tools)
    notes = [note.replace(mentions=(), relations=()) for note in plain]
    corpus = teach(
        [Corpus(tiny.english())],
        notes,
        tmp_path / "model",
        recipe=recipe,
        dev=[],
        schema=None,
        seed=0,
        stage=lambda _: id,
    )
    assert corpus.silver and score(plain, corpus.documents)["mentions"].f1 > 90
