"""A tiny real workspace that a test can edit between runs.

    builder = WorkspaceBuilder(tmp_path)
    [pip_id] = builder.add_survey("XAA_2018_HBS_V01_M_V01_A_GMD_GPWG")   # with its auxiliary rows
    builder.add_survey("XAB_2016_LSMS_V01_M_V01_A_GMD_GPWG", urban_rural=True, two_measures=True)
    builder.add_survey("XAC_2007_SILC_V01_M_V01_A_GMD_GPWG", survey_year=2006, welfare_type="income")
    Workspace(builder.root).run()

    builder.set_cpi("XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", 1.5)            # None removes a value
    builder.set_pop("XAB", 2016, 7_000_000, level="urban")
    builder.set_pfw("XAC_2007_SILC_V01_M_V01_A_GMD_GPWG", inpovcal=0)
    builder.set_config("source.path", "elsewhere")
    builder.expected_mean_ppp(pip_id)

Every method writes its files at once. A survey passes validation, and has 20 rows (10 groups per
area for GROUP). `expected_mean_ppp` works from the builder's own record, with none of the product's rules;
it knows nothing of imputation draws or of weights other than `weight`.
"""

import copy
import math
import os
import random
import shutil
import zlib
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pip_assets.demo.layouts import (
    TABLES,
    PublishedTables,
    framework_row,
    urban_rural_fields,
    write_csv,
)
from pip_assets.store.known_folder import KnownFolder

# The rows above the data. Population has two rows of years before its header.
HEADER_ROWS = dict.fromkeys(TABLES, 1) | {"pop": 3}
DEFAULT_PPP_VERSIONS = {2011: "ppp_2011_v2_v2", 2017: "ppp_2017_v1_v2"}
LEVELS = ("national", "urban", "rural")
FIRST_MTIME = 1_600_000_000


def survey_table(survey_id, seed=None, *, rows=20, two_measures=False, urban_rural=False, gd_type="T05"):
    """The records that `add_survey` writes by default; edit them and pass them as `table`."""
    country, year, *_, module = survey_id.upper().split("_")
    rng = np.random.default_rng(zlib.crc32(survey_id.upper().encode()) if seed is None else seed)
    if module == "GROUP":
        areas = [_groups(rng, gd_type).assign(urban=code) for code in ([1, 0] if urban_rural else [None])]
        table = pd.concat(areas, ignore_index=True).assign(code=country, gd_type=gd_type)
        return table if urban_rural else table.drop(columns="urban")
    person = np.arange(rows)
    table = pd.DataFrame(
        {
            "countrycode": country,
            "year": np.int16(year),
            "hhid": (person // 4 + 1).astype(str),
            "pid": (person % 4 + 1).astype(str),
            "welfare": rng.lognormal(10, 0.6, rows),
            "weight": rng.uniform(200_000, 800_000, rows),
            "urban": (person // 4 % 2).astype("int8"),
            "subnatid1": np.where(person < rows / 2, "1 - North", "2 - South"),
            "hsize": np.int8(4),
            "age": rng.integers(1, 90, rows, dtype="int8"),
            "male": (person % 2).astype("int8"),
        }
    )
    if two_measures:
        table["welfareother"] = rng.lognormal(10.2, 0.7, rows)
    extras = {
        "BIN": {"bins": (person + 1).astype("int32")},
        "ASPIRE": {"hhweight": table.weight},
        "L": {"lstatus": np.int8(1), "empstat": np.int8(1)},
    }
    return table.assign(**extras.get(module, {}))


def _groups(rng, gd_type):
    shares, means = np.full(10, 0.1), np.sort(rng.lognormal(7.5, 0.6, 10))
    if gd_type == "T05":
        return pd.DataFrame({"weight": shares, "welfare": means})
    table = pd.DataFrame({"weight": shares, "welfare": means / means.sum()})
    return table.cumsum() if gd_type == "T01" else table


def _key(survey_id):
    country, year, acronym, *_ = survey_id.upper().split("_")
    return country, int(year), acronym


def _set(values, key, value):
    if value is None:
        del values[key]
    else:
        values[key] = value


class WorkspaceBuilder:
    def __init__(self, root):
        self.root = Path(root)
        self.config = {
            "release": "20220909",
            "identity": "TEST",
            "ppp_year": 2017,
            "source": {"type": "folder", "path": "surveys"},
            "auxiliary": "auxiliary",
            "store": "store",
            "estimates": {"min_households": 1},  # The default survey has five households.
        }
        self.tables = PublishedTables()
        self.surveys = {}  # survey_id: the DataFrame last written.
        self.paths = {}  # survey_id: its file.
        self._options = {}
        self._writes = 0
        self._shuffle_seed = None
        for folder in ("surveys", "auxiliary"):
            (self.root / folder).mkdir(parents=True, exist_ok=True)
        self._write_config()
        self._write_tables(*TABLES)

    def copy(self, root):
        """The same workspace in another folder, which is much quicker than building it again."""
        twin = copy.deepcopy(self)
        twin.root = Path(shutil.copytree(self.root, root, dirs_exist_ok=True))
        twin.paths = {name: twin.root / path.relative_to(self.root) for name, path in self.paths.items()}
        # A workspace remembers its folders by their full paths. The copy is to remember its own.
        for holds in ("store", "releases"):
            original, own = (KnownFolder(twin.root, each.root / holds, holds) for each in (self, twin))
            if original._note.exists():
                own.remember()
            if any(seen := original.last_seen()):
                own.saw(*seen)
            original.forget()
        return twin

    # Surveys

    def add_survey(
        self, survey_id, table=None, *, seed=None, rows=20, welfare_type="consumption", two_measures=False,
        urban_rural=False, survey_year=None, gd_type="T05", in_pfw=True, folder="",
    ):  # fmt: skip
        """Write the file and whichever auxiliary values it lacks. Returns its pip_ids, the main one first."""
        options = {"rows": rows, "two_measures": two_measures, "urban_rural": urban_rural, "gd_type": gd_type}
        self._options[survey_id] = options
        self.paths[survey_id] = self.root / "surveys" / folder / f"{survey_id}.dta"
        self._write_survey(survey_id, survey_table(survey_id, seed, **options) if table is None else table)
        if not in_pfw:
            return []
        country, year, acronym = key = _key(survey_id)
        survey_year = survey_year or year
        fields = {"datatype": welfare_type[0].upper(), "ref_year": survey_year, "rep_year": int(survey_year)}
        if urban_rural:
            fields |= urban_rural_fields()
        if two_measures:
            other = "C" if welfare_type == "income" else "I"
            fields |= {"oth_welfare1_type": other, "oth_welfare1_var": "welfareother"}
        self.tables.pfw.setdefault(key, framework_row(country, year, acronym, **fields))
        self._add_auxiliary(survey_id, urban_rural, gd_type)
        self._write_tables(*TABLES)
        return self.pip_ids(survey_id)

    def replace_survey(self, survey_id, table=None, *, seed=None):
        """New records under the same name: `table`, or another draw."""
        seed = self._writes if seed is None else seed
        table = survey_table(survey_id, seed, **self._options[survey_id]) if table is None else table
        self._write_survey(survey_id, table)

    def remove_survey(self, survey_id):
        """Delete the file. Its auxiliary rows stay."""
        self.paths.pop(survey_id).unlink()
        del self.surveys[survey_id]

    def corrupt_survey(self, survey_id, how="cut_off"):
        """`how` is cut_off, empty or not_stata. `mend_survey` restores the bytes."""
        whole = self.paths[survey_id].read_bytes()
        damaged = {"cut_off": whole[: len(whole) * 3 // 4], "empty": b"", "not_stata": b"<html>Hello</html>"}
        self.paths[survey_id].write_bytes(damaged[how])
        self.touch_survey(survey_id)

    def mend_survey(self, survey_id):
        self._write_survey(survey_id, self.surveys[survey_id])

    def touch_survey(self, survey_id):
        """Give the file a new time, old enough to be trusted."""
        self._writes += 1
        os.utime(self.paths[survey_id], (FIRST_MTIME + 10 * self._writes,) * 2)

    def pip_ids(self, survey_id):
        country, year, acronym = key = _key(survey_id)
        row, module = self.tables.pfw[key], survey_id.upper().rpartition("_")[2]
        types = [letter.upper() for letter in (row["datatype"], row["oth_welfare1_type"]) if letter]
        return [f"{country}_{year}_{acronym}_{'INC' if kind == 'I' else 'CON'}_{module}" for kind in types]

    # Auxiliary tables and configuration. A value of None removes the cell, and a row that is left empty.

    def set_pfw(self, survey_id, **fields):
        """Fields go by their published names, such as inpovcal, ref_year or pop_domain."""
        key = _key(survey_id)
        self.tables.pfw.setdefault(key, framework_row(*key)).update(fields)
        self._write_tables("pfw")

    def remove_pfw(self, survey_id):
        del self.tables.pfw[_key(survey_id)]
        self._write_tables("pfw")

    def cpi(self, survey_id, *, base_year=2017, level="national"):
        return self.tables.cpi[self._cpi_key(survey_id, level)][base_year]

    def set_cpi(self, survey_id, value, *, base_year=2017, level="national"):
        self._set_cell("cpi", self._cpi_key(survey_id, level), base_year, value)

    def remove_cpi(self, survey_id, *, level="national"):
        """The whole row, with every base year."""
        del self.tables.cpi[self._cpi_key(survey_id, level)]
        self._write_tables("cpi")

    def set_ppp(self, country, value, *, version="ppp_2017_v1_v2", level="national"):
        self._set_cell("ppp", (country, level), version, value)

    def set_pop(self, country, year, value, *, level="national"):
        self._set_value("pop", (country, year, level), value)

    def set_gdp(self, country, year, value, *, level="national"):
        self._set_value("gdp", (country, year, level), value)

    def set_pce(self, country, year, value, *, level="national"):
        self._set_value("pce", (country, year, level), value)

    def set_grouped_mean(self, survey_id, monthly_mean, *, level="national"):
        row = self.tables.pfw[_key(survey_id)]
        value = None if monthly_mean is None else (monthly_mean, self._options[survey_id]["gd_type"])
        self._set_value("gdm", self._gdm_key(row, level), value)

    def set_vintage(self, label):
        """Relabel every row of PFW, CPI, PPP and the grouped means; no value changes."""
        self.tables.vintage = label
        self._write_tables(*TABLES)

    def shuffle_rows(self, seed=0):
        """Write every auxiliary table in another row order, from now on."""
        self._shuffle_seed = seed
        self._write_tables(*TABLES)

    def set_config(self, key, value):
        """A dotted key reaches into a mapping."""
        *parents, last = key.split(".")
        section = self.config
        for parent in parents:
            section = section.setdefault(parent, {})
        _set(section, last, value)
        self._write_config()

    # Expected results

    def expected_mean_ppp(self, pip_id, *, ppp_year=2017, level="national"):
        """The weighted mean in PPP dollars a day of the highest version; `level` picks one area."""
        key, module = _key(pip_id), pip_id.rpartition("_")[2]
        versions = [
            name for name in self.surveys if _key(name) == key and name.upper().endswith(f"_{module}")
        ]
        survey_id = max(versions, key=lambda name: [int(part[1:]) for part in name.split("_")[3:6:2]])
        row, table = self.tables.pfw[key], self.surveys[survey_id]
        column = ("welfare", row["oth_welfare1_var"])[self.pip_ids(survey_id).index(pip_id)]

        by_area, coverage = {}, {"U": "urban", "R": "rural"}.get(row["survey_coverage"], "national")
        codes = table["urban"] if "urban" in table else [None] * len(table)
        for welfare, weight, code in zip(table[column], table["weight"], codes, strict=True):
            if welfare >= 0 and weight > 0:
                area = {1: "urban", 0: "rural"}.get(code, coverage)
                by_area.setdefault(area, []).append((welfare, weight))

        total = persons = 0.0
        for area, records in by_area.items():
            if level not in ("national", area):
                continue
            weight_sum = math.fsum(weight for _, weight in records)
            mean = math.fsum(welfare * weight for welfare, weight in records) / weight_sum
            if module == "GROUP":
                mean, weight_sum = 12 * self.tables.gdm.get(self._gdm_key(row, area), [mean])[0], 1.0
            cpi = self.cpi(
                survey_id, base_year=ppp_year, level=area if row["cpi_domain"] == 2 else "national"
            )
            factors = self.tables.ppp[key[0], area if row["ppp_domain"] == 2 else "national"]
            ppp = factors[max(version for version in factors if version.startswith(f"ppp_{ppp_year}"))]
            if row["pop_domain"] == 2:
                weight_sum = self.tables.pop[key[0], row["rep_year"], area]
            total += mean / 365 / cpi / ppp * weight_sum
            persons += weight_sum
        return total / persons

    def _add_auxiliary(self, survey_id, urban_rural, gd_type):
        """Values differ by country, year, level and base year, so that a wrong join shows."""
        row = self.tables.pfw[_key(survey_id)]
        country, year = row["code"], row["rep_year"]
        shift = zlib.crc32(country.encode()) % 97 / 100
        for place, (level, share) in enumerate(zip(LEVELS, (1, 0.4, 0.6), strict=True)):
            persons = round(share * (10_000_000 + 1_000_000 * shift + 50_000 * (year - 2000)))
            self.tables.pop.setdefault((country, year, level), persons)
            if level == "national" or urban_rural:
                factor = 10 + shift + (0, 1.5, -2)[place]
                factors = {DEFAULT_PPP_VERSIONS[2011]: factor * 0.8, DEFAULT_PPP_VERSIONS[2017]: factor}
                self.tables.ppp.setdefault((country, level), factors)
                gdp = round(4000 * 1.02 ** (year - 2017) + 100 * shift, 2)
                self.tables.gdp.setdefault((country, year, level), gdp)
                self.tables.pce.setdefault((country, year, level), round(gdp * 0.65, 2))
            if (level != "national") == urban_rural:
                ratios = {
                    base: round(1.03 ** (year - base) + (shift + place) / 50, 6) for base in (2011, 2017)
                }
                self.tables.cpi.setdefault(self._cpi_key(survey_id, level), ratios)
                if survey_id.upper().endswith("_GROUP"):
                    mean = 2200.0 + (0, 500, -600)[place]
                    self.tables.gdm.setdefault(self._gdm_key(row, level), (mean, gd_type))

    def _cpi_key(self, survey_id, level):
        country, _, acronym = key = _key(survey_id)
        return country, self.tables.pfw[key]["ref_year"], acronym, level

    @staticmethod
    def _gdm_key(row, level):
        return (
            row["code"],
            row["ref_year"],
            "income" if row["datatype"].upper() == "I" else "consumption",
            level,
        )

    def _set_value(self, table, key, value):
        _set(getattr(self.tables, table), key, value)
        self._write_tables(table)

    def _set_cell(self, table, key, column, value):
        rows = getattr(self.tables, table)
        _set(rows.setdefault(key, {}), column, value)
        if not rows[key]:
            del rows[key]
        self._write_tables(table)

    def _write_survey(self, survey_id, table):
        self.surveys[survey_id] = table.copy()
        path = self.paths[survey_id]
        path.parent.mkdir(parents=True, exist_ok=True)
        table.to_stata(path, write_index=False, version=118, time_stamp=datetime(2022, 9, 9))
        self.touch_survey(survey_id)

    def _write_tables(self, *tables):
        for table in tables:
            path, rows = self.root / "auxiliary" / f"{table}.csv", self.tables.rows(table)
            header, body = rows[: HEADER_ROWS[table]], rows[HEADER_ROWS[table] :]
            if self._shuffle_seed is not None:
                random.Random(self._shuffle_seed).shuffle(body)
            if body or table in ("pfw", "cpi", "ppp", "pop"):
                write_csv(path, header + body)
            else:
                path.unlink(missing_ok=True)

    def _write_config(self):
        text = yaml.safe_dump(self.config, sort_keys=False)
        (self.root / "pip-assets.yml").write_text(text, encoding="utf-8")
