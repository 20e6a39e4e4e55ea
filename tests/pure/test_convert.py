import pytest


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("1536Mi", 1_610_612_736),
        ("1.5 GiB", 1_610_612_736),
        ("1,536 MiB", 1_610_612_736),
        ("1.5 gibibytes", 1_610_612_736),
        ("1.61GB", 1_610_000_000),
        ("129e6", 129_000_000),
        ("1\u00a0536\u00a0mib", 1_610_612_736),
        ("1288490188800m", 1_288_490_189),
        ("4KB", 4000),
    ],
)
def test_sizes_as_people_type_them(units, text, size):
    (value,) = units("convert -o json", text).json["values"]
    assert (value["input"], value["bytes"]) == (text, size)


def test_the_published_figures(units):
    assert "512Mi would be 24,870,912 bytes more: binary is 4.9% larger." in units("convert 512M").out
    assert "binary is 7.4% larger" in units("convert 1Gi").out
    assert units("convert 1536Mi").first == "1536Mi is 1,610,612,736 bytes: 1.5 GiB, or 1.6106 GB."
    assert "Write 1536Mi in a manifest." in units("convert 1.5 GiB").out
    assert units("convert 1600Mi --to Gi").out == "1.5625\n"
    assert "Did you mean 3500Mi?" in units("convert 3500m").out


def test_cpu(units):
    assert units("convert --cpu 0.25 2cores --to m").out == "250\n2000\n"
    assert "rounds up" in units("convert --cpu 100u").out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,5Gi", "decimals or thousands"),
        ("4g", "binary to a JVM"),
        ("1Gb", "bits or bytes"),
        ("lots", "not a size"),
        ("1e5000", "limit"),
    ],
)
def test_an_ambiguous_value_names_the_ambiguity(units, text, cause):
    assert cause in units("convert", text).error
