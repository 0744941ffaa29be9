"""What a value label means, in the languages that surveys are usually labelled in."""
# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Collection
from functools import cache

NO_ANSWER = "no answer"
_PRIMARY = "primar* | primaire | fundamental | начальн* | ابتدائي | 小学"
_SECONDARY = "secondar* | secundar* | secondaire | ensino medio | среднее | ثانوي | 中学"
_WHOLE, _PART = "complet*", "incomplet*"


def _with(levels: str, extent: str) -> str:
    pairs = [(level, word) for level in levels.split(" | ") for word in extent.split(" | ")]
    return " | ".join(f"{level} {word} | {word} {level}" for level, word in pairs)


# `*` stands for any ending. Letter case, accents and punctuation do not count.
_PHRASES = {
    NO_ANSWER: """refus* | don t know | dont know | do not know | dk | missing | no answer | no response
        | non response | not stated | not applicable | not specified | unknown | ne sait pas | nsp | manquant*
        | non declare* | sans reponse | no sabe | no responde | ns nr | ignorado | rechaz* | no aplica
        | nao sabe | recus* | sem declaracao | не знаю | отказ* | нет ответа | لا اعرف | tidak tahu""",
    "yes": "yes | oui | si | sim | ja | да | نعم | ya | evet | 是",
    "no": "no | non | nao | nein | нет | لا | tidak | hayır | 否",
    "urban": """urban* | urbain* | city | cities | town* | ville | ciudad | cidade | stadt* | город* | حضر
        | حضري | perkotaan | kota | kent | thanh thi | 城镇 | 城市""",
    "rural": """rura* | village* | countryside | campagne | campo | landlich* | сел* | ريف | ريفي | perdesaan
        | pedesaan | desa | kır | nong thon | 农村 | 乡村""",
    "male": """male* | man | men | boy* | masculin* | homme* | hombre* | varon* | homem | homens | mannlich
        | муж* | ذكر | laki laki | pria | erkek | nam | 男 | 男性""",
    "female": """female* | woman | women | girl* | feminin* | femenin* | femme* | mujer* | mulher* | weiblich
        | жен* | انثى | perempuan | wanita | kadın | nu | 女 | 女性""",
    "literate": "literate | can read* | alphabetis* | alfabet* | sabe leer | sabe ler | грамот*",
    "illiterate": """illiterate | cannot read* | analphabet* | analfabet* | no sabe leer | nao sabe ler
        | неграмот*""",
    "improved": "improved | ameliore* | mejorad* | melhorad*",
    "unimproved": "unimproved | not improved | non ameliore* | no mejorad* | nao melhorad*",
    "no education": """no education | no schooling | none | never attended | aucun* | sans instruction
        | ningun* | sin educacion | sin instruccion | nenhum* | sem instrucao | без образования""",
    "primary": _PRIMARY,
    "some primary": _with(_PRIMARY, _PART) + " | some primary",
    "all primary": _with(_PRIMARY, _WHOLE),
    "secondary": _SECONDARY,
    "some secondary": _with(_SECONDARY, _PART) + " | some secondary",
    "all secondary": _with(_SECONDARY, _WHOLE),
    "tertiary": """tertiary | terciari* | universi* | post secondary | higher than secondary
        | higher education | superieur* | superior | высшее | جامعي | 大学""",
    "employed": "employed | occupe* | ocupad* | занят* | مشتغل | bekerja | 就业",
    "unemployed": """unemployed | chomeur* | chomage | desocupad* | desemplead* | desempregad* | безработ*
        | متعطل | pengangguran | 失业""",
    "inactive": """not in labo* force | not in the labo* force | out of labo* force
        | out of the labo* force | non lf | inacti* | inativ* | fora da forca de trabalho
        | fuera de la fuerza de trabajo | неактив*""",
    "employee": "employee* | wage* | salari* | asalariad* | assalariad* | emplead* | empregado | наемн*",
    "unpaid": """non paid employee* | unpaid employee* | non paid | unpaid | family worker* | aide* famili*
        | non remunere* | no remunerad* | nao remunerad*""",
    "employer": "employer* | employeur* | patron* | empleador* | empregador* | работодател*",
    "own account": """self employed | own account | independant* | independiente* | cuenta propia
        | conta propria | propre compte | самозанят*""",
    "agriculture": "agric* | agropecuar* | сельское хозяйство | زراعة | pertanian | 农业",
    "industry": "industr* | промышленность | صناعة | 工业",
    "services": "service* | servicio* | servico* | услуги | خدمات | jasa | 服务业",
    "mining": "mining | mines | mineria | minas | mineracao | extracti*",
    "manufacturing": "manufact* | manufatur*",
    "utilities": "utilit* | electrici* | eletricidade",
    "construction": "construc* | строительство",
    "commerce": "commerce | comercio | trade | торговля",
    "transport": "transport* | транспорт",
    "finance": "financ* | финанс*",
    "government": "public administration | administration publique | administrac* publica",
}
_EITHER_EXTENT = re.compile(r"\b(in)?complet\w* (or|ou|o|and) (in)?complet\w*")
# Beside a phrase, these may turn or widen its meaning, as in "non-urban" and "primary or less".
_DOUBT = re.compile(
    r"\b(not?|non|nao|never|sin|sans|sem|hors|except|outside|peri|semi|pre|post|less|than|below|above|or|ou|o"
    r"|other|autres?|otr[oa]s?|outr[oa]s?|не|нет|غير|tidak|bukan)\b"
)


def meanings(label: str, among: Collection[str]) -> set[str]:
    """Those of `among` that the label names. Empty if that cannot be told."""
    rest, found = " ".join(_EITHER_EXTENT.sub("", _plain(label)).split()), set()
    for meaning, pattern in _patterns(tuple(among)):
        rest, count = pattern.subn("|", rest)
        if count:
            found.add(meaning)
    return set() if _DOUBT.search(rest) else found


@cache
def _patterns(among: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    """The longest first, so that "no sabe" is not taken for "no"."""
    phrases = [(meaning, _plain(phrase)) for meaning in among for phrase in _PHRASES[meaning].split("|")]
    phrases.sort(key=lambda each: -len(each[1].split()))
    return [(meaning, re.compile(r"\b" + text.replace("*", r"\w*") + r"\b")) for meaning, text in phrases]


def _plain(text: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return " ".join(re.sub(r"[^\w*]|[\d_]", " ", "".join(letters)).split())
