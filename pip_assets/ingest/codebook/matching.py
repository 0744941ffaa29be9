"""Matches a delivered column to a standard field, by its name, its label and its codes."""

import re
from collections.abc import Mapping
from typing import Literal

from pip_assets.config.value_types import Code
from pip_assets.formats.sheets import normal_name
from pip_assets.ingest.dictionary import Dictionary
from pip_assets.ingest.fields import Field
from pip_assets.ingest.paths import safe_name

Match = Literal["name", "synonym", "possible"]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_IDENTIFIER = re.compile(
    r"(?!(?:[a-z]*paid|(?:in)?valid|aid|grid|liquid|solid|covid|idade|idle)$)"
    r"(?:[a-z]*id|id[a-z]{0,4}|ident[a-z]*|key|serial|folio|guid)"
)
# These point to a person or a dwelling, so they are never shown, and never proposed as a key to keep.
_PERSONAL = re.compile(
    r"(?:first|last|sur|head|full)?names?|nom|prenom|nombre|apellido|address|adresse|direccion|street|"
    r"(?:tele)?phone|tel|mobile|email|gps|lat|latitude|lon|lng|longitude|dob|birth[a-z]*|naissance|"
    r"nacimiento|interviewer|enumerator|supervisor|passport|ssn|nin"
)
# Too plain to mean anything as one word of a longer name.
_VAGUE = ("household", "hh", "size", "area", "year", "state", "factor", "members", "school", "ano", "menage")
_HINTS = {
    "welfare": r"expenditures?|consumption|income|depenses?|revenus?|ingresos?|gastos?|consumo",
    "imputation_id": r"implicates?|imputation_(?:id|number|no)|mi_m|draw",
    "hsize": r"(?:household|family)_size|taille_du_menage|number_of_(?:household_)?members",
    "urban": r"urban_(?:or_)?rural|rural_(?:or_)?urban|(?:area|milieu)_(?:of|de)_residence",
}
# How weights are named beyond the dictionary's words, as in pondih, WTFINL, fex_c18 and FAC_TRI.
_WEIGHT = re.compile(
    r"pond\w*|fex\w*|(?:peso|poids|gewicht|wgt|wt(?![rp]))\w*|\w*(?:wt|wgt|weight)[hp]?\d*|fac(?:tor)?[_\d]\w*"
)
_WEIGHT_HINT = (
    r"(?:sampling|sample|survey|household|person|population|final|cross_sectional)_weights?|ponderation|"
    r"ponderador|ponderacion|expansion_factor|factor_de_expansion"
)
_LINE = re.compile(
    r"(?:^|_)(?:p(?:ov(?:erty)?)?_?line|z_?ref|linea|lp|seuil|umbral|(?:ligne|linha)_de_(?:pauvrete|pobreza))"
    r"\d*(?:_|$)|^z(?:_?ext)?$"
)
_SAME_WORDS = {
    "urban": "u urbain urbaine urbano urbana",
    "rural": "r rurale",
    "male": "m man men homme masculin hombre masculino varon homem",
    "female": "f woman women femme feminin mujer femenino feminino mulher",
    "yes": "y true oui si sim",
    "no": "n false non nao",
}
_MEANING = {word: meaning for meaning, words in _SAME_WORDS.items() for word in words.split()}


def match_field(name: str, label: str, dictionary: Dictionary) -> tuple[Field, Match] | None:
    if field := dictionary.match(name) or dictionary.match(safe_name(name)):
        return field, "name" if normal_name(name) == normal_name(field.name) else "synonym"
    words, text = _words(name), safe_name(label.replace("-", " "))
    # First, since a weight is often named after what it is for.
    if _WEIGHT.fullmatch(safe_name(name)) or re.search(rf"(?:^|_)(?:{_WEIGHT_HINT})(?:_|$)", text):
        return dictionary["weight"], "possible"
    for part in ("_".join(words[-2:]), *reversed(words)):
        if part not in _VAGUE and len(part) > 2 and (field := dictionary.match(part)):
            return field, "possible"
    hinted = (name for name, hint in _HINTS.items() if re.search(rf"(?:^|_)(?:{hint})(?:_|$)", text))
    if re.fullmatch(_HINTS["imputation_id"], plain_name(name)):
        return dictionary["imputation_id"], "possible"
    field = dictionary.match(text) or next((dictionary[name] for name in hinted), None)
    return (field, "possible") if field else None


def names_a_line(name: str, label: str) -> bool:
    """Whether a column's name or label says that it holds poverty lines."""
    return any(_LINE.search(plain_name(text)) for text in (name, label))


def plain_name(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", safe_name(text)).strip("_")


def hidden_role(text: str) -> Literal["identifier", "personal"] | None:
    """Whether a column's name or label marks it as personal or as an identifier, which is never shown."""
    words = _words(text)
    if any(map(_PERSONAL.fullmatch, words)):
        return "personal"
    return "identifier" if any(map(_IDENTIFIER.fullmatch, words)) else None


def standard_code(field: Field, word: str) -> Code | None:
    """The field's code that a delivered label means, such as 1 for `2 - Urbain`."""
    plain = re.sub(r"^\d+[_-]+", "", safe_name(word))
    codes: Mapping[str, Code] = {safe_name(label or str(code)): code for code, label in field.codes.items()}
    return codes.get(plain, codes.get(_MEANING.get(plain, "")))


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text if text.isascii() else safe_name(text))]
