from anamnex import Document, Mention, Relation
from anamnex.evaluation.corpus_check import survey
from anamnex.evaluation.coverage import inexpressible
from anamnex.task.recipe_files import load_recipe

NOTE = Document(
    id="a",
    text="knee and hip pain, mild. Afebrile.\n\nRash.",
    mentions=(
        Mention("knee", "problem", ((0, 4), (13, 17))),
        Mention("pain", "problem", ((9, 17),), assertion="present"),
        Mention("hip", "body", ((9, 12),)),
        Mention("mild", "severity", ((19, 23),)),
        Mention("febrile", "problem", ((26, 33),)),
        Mention("rash", "problem", ((36, 40),)),
    ),
    relations=(
        Relation("attrOf", "mild", "pain"),
        Relation("attrOf", "hip", "pain"),
        Relation("attrOf", "mild", "rash"),
    ),
).checked()


def test_the_default_recipe_holds_overlaps_and_gaps_that_recur():
    lost = inexpressible([NOTE] * 5, load_recipe("fast"))
    assert lost == {"mentions": {"begins or ends inside a token": 5}, "relations": {}, "context values": {}}


def test_a_flat_recipe_does_not():
    assert inexpressible([NOTE], load_recipe("jbcb")) == {
        "mentions": {"is discontinuous": 1, "overlaps another mention": 1, "begins or ends inside a token": 1},
        "relations": {"an end cannot be expressed": 1, "its ends are in different passages": 1},
        "context values": {"the recipe does not predict the field": 1},
    }
    assert inexpressible([NOTE], load_recipe("char-bilstm"))["relations"] == {"the recipe has no linker": 3}


def test_duplicates_rare_labels_and_disagreements():
    copy = Document(id="b", text=NOTE.text.upper(), mentions=(Mention("T1", "finding", ((36, 40),)),)).checked()
    train = [NOTE.replace(id=str(n), text=f"{NOTE.text} {n}") for n in range(10)]
    findings = survey({"train": [*train, NOTE], "test": [copy]}, load_recipe("fast"))
    assert findings["labels"] == {"problem": 44, "body": 11, "severity": 11, "finding": 1}
    assert findings["rare"] == ["finding"]
    assert findings["duplicates"] == [{"splits": ("train", "test"), "n_texts": 1, "examples": [("a", "b")]}]
    assert findings["inconsistent"]["terms"] == {"rash": {"problem": 11, "finding": 1}}
