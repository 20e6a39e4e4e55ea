from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubectl_units import quantity
from kubectl_units.quantity import CPU, GI, MEMORY, MI, InvalidQuantity, Units


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1536Mi", 1_610_612_736),
        ("0.1Gi", Fraction(GI, 10)),
        ("1E", 10**18),
        ("1E3", 1000),
        ("129e6", 129_000_000),
        (".5", Fraction(1, 2)),
        ("-1.5k", -1500),
        ("Mi", 0),
        ("0.0000000001", Fraction(1, 10**9)),
        ("9Ei", 2**63 - 1),
        (0.1, Fraction(1, 10)),
        (1e21, 10**21),
    ],
)
def test_values(text, value):
    assert quantity.parse(text) == value


@pytest.mark.parametrize(
    "text", ["", "1K", "1gi", "1GB", "1e", "1e1.5", "1e3Mi", "1 Gi", "NaN", "1_000", "\u0661", "1\n1"]
)
def test_invalid(text):
    with pytest.raises(InvalidQuantity, match="not a Kubernetes quantity"):
        quantity.parse(text)


@pytest.mark.parametrize("text", ["1e1001", "1e-999999999999", "9" * 5000])
def test_past_a_limit(text):
    with pytest.raises(InvalidQuantity, match="limit"):
        quantity.parse(text)


@given(st.text("0123456789.+-eEiKMGmkun _,", max_size=12) | st.text(max_size=6))
def test_any_text_is_refused_or_is_worth_whole_nanos(text):
    try:
        value = quantity.parse(text)
    except InvalidQuantity:
        return
    assert (value * 10**9).denominator == 1
    assert 0 <= quantity.milli(text) - value * 1000 < 1


@given(st.integers(0, 10**7), st.integers(0, 999), st.sampled_from([*quantity.BINARY][:4]))
def test_binary_suffixes_are_exact(whole, thousandths, suffix):
    exact = (whole + Fraction(thousandths, 1000)) * quantity.BINARY[suffix]
    assert quantity.parse(f"{whole}.{thousandths:03}{suffix}") == min(exact, 2**63 - 1)


@given(st.sampled_from([CPU, MEMORY, "pods"]), st.integers(0, 2**40), st.sampled_from([1, 1000, MI]))
def test_a_manifest_spelling_reads_back_the_same(resource, number, scale):
    assert quantity.amount(resource, quantity.manifest(resource, number * scale)) == number * scale


@given(st.integers(-(2**50), 2**50))
def test_a_printed_figure_keeps_its_sign_and_is_never_a_false_zero(value):
    shown = Fraction(Units().cell(MEMORY, value))
    assert (shown > 0, shown < 0) == (value > 0, value < 0)
    assert abs(shown - Fraction(value, GI)) <= Fraction(1, 200)


def test_small_figures_step_down_in_a_sentence():
    assert [Units().text(MEMORY, size) for size in (1, 24 * MI, GI // 2)] == ["1 byte", "24 MiB", "0.50 GiB"]
    assert Units("M").text(MEMORY, GI) == "1073.74 MB"
