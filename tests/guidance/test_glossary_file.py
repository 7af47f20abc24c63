import pytest

from simul import SimulError
from simul.guidance.glossary_file import read_glossary

TERMS = [("neural network", "neuronales Netz"), ("Smith, Jones", "Schmidt, Jonas"), ("Kubernetes", "Kubernetes")]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (path := tmp_path / "terms.csv").write_bytes(text.encode(encoding))
        return list(read_glossary(path, ("en", "de")))

    return read


@pytest.mark.parametrize(
    "text",
    [
        'neural network,neuronales Netz\n"Smith, Jones","Schmidt, Jonas"\nKubernetes\n',
        (
            "\ufeffSource;Target\r\n\r\nneural  network ; neuronales Netz\r\n;\r\nSmith, Jones;Schmidt, Jonas\r\n"
            "Kubernetes;"
        ),
        (
            "Our terms\n\nEN\tDE\tNote\nneural network\tneuronales Netz\ta, b\nSmith, Jones\tSchmidt, Jonas\n"
            "Kubernetes\t\n"
        ),
        "sep=;\nNo.;German;English\n1;neuronales Netz;neural network\n2;Schmidt, Jonas;Smith, Jones\n3;;Kubernetes\n",
        (
            "Term ID|German notes|German (Germany)|en-US\n1|x|neuronales Netz|neural network\n"
            "2||Schmidt, Jonas|Smith, Jones\n3|||Kubernetes\n"
        ),
        ";neural network;neuronales Netz\n;Smith, Jones;Schmidt, Jonas\n;Kubernetes;Kubernetes\n",
    ],
)
def test_files_as_spreadsheets_save_them(read, text):
    assert read(text) == TERMS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dog,Hund\n\ncat,Katze\nDog,Köter\n", "lines 1 and 4"),
        ("dog,Hund\n,Katze\n", "line 2.*no source"),
        ("dog,Hund\ncat,Katze\nSmith, Jones,Schmidt\n", "line 3 has more columns"),
        ('dog,Hund\n"cat,Katze\nfox,Fuchs\n', "line 2.*not closed"),
        (f"dog,{'u' * 300}\n", "line 1.*200 characters"),
        ("English,French\ndog,chien\n", "line 1 names en and fr"),
        ("Source,Target\nWashington, D.C.,Washington\n", "line 2 has more columns"),
        ('en,de,Note\ntree,Baum,"see p. 3\ndog,Hund,\n', "line 2.*not closed"),
        ("source,target\n\n", "no terms"),
    ],
)
def test_what_is_wrong_is_named(read, text, cause):
    with pytest.raises(SimulError, match=cause):
        read(text)


def test_another_encoding_is_named(read):
    with pytest.raises(SimulError, match="UTF-8"):
        read("door,Tür\n", "cp1252")
