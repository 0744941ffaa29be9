"""Small invented tables in PIP's layouts, and ways to edit and read them."""

import csv

import openpyxl

from pip_assets.auxiliary.tables import AuxiliaryTables
from pip_assets.model.ids import parse_survey_id

PLAIN = parse_survey_id("AAA_2018_HBS_V01_M_V01_A_GMD_GPWG")
LAGGED = parse_survey_id("AAA_2020_EU-SILC_V01_M_V02_A_GMD_GPWG")
TWO_MEASURES = parse_survey_id("BBB_2018_LSMS_V01_M_V01_A_GMD_GPWG")
BY_AREA = parse_survey_id("CCC_2018_NSS_V01_M_V01_A_GMD_GROUP")
SURVEYS = (PLAIN, LAGGED, TWO_MEASURES, BY_AREA)

TEXTS = {
    "pfw": """\
code,ctryname,surveyid_year,survname,survey_coverage,datatype,use_imputed,rep_year,ref_year,inpovcal,\
cpi_domain,cpi_domain_var,ppp_domain,ppp_domain_var,gdp_domain,pce_domain,pop_domain,\
oth_welfare1_type,oth_welfare1_var,pfw_id
AAA,"Côte, Rép.",2018,HBS,N,c,0,2018,2018.25,1,1,,1,,1,1,1,,,v07
AAA,"Côte, Rép.",2020,EU-SILC,N,I,1,2019,2019,1,1,,1,,1,1,1,,,v07
BBB,Bravo,2018,LSMS,N,i,0,2018,2018,1,1,,1,,1,1,1,c,pcexp,v07
CCC,Charlie,2018,NSS,N,C,0,2018,2018.5,1,2,urban,2,urban,2,2,2,,,v07
""",
    "cpi": """\
countryname,code,year,survname,ref_year,cpi_domain,cpi_data_level,cpi2011,cpi2017,cpi2017_unadj,cpi_id
"Côte, Rép.",AAA,2018,HBS,2018.25,National,2,1.25,1.039,7.5,v07
"Côte, Rép.",AAA,2019,EU-SILC,2019,National,2,1.31,1.08,7.5,v07
"Côte, Rép.",AAA,2020,EU-SILC,2020,National,2,1.37,1.12,7.5,v07
Bravo,BBB,2018,LSMS,2018,National,2,,.98,7.5,v07
Charlie,CCC,2018,NSS,2018.5,Urban/Rural,1,1.41,1.05,7.5,v07
Charlie,CCC,2018,NSS,2018.5,Urban/Rural,0,1.43,1.06,7.5,v07
""",
    "ppp": """\
CountryName,code,ppp_2011_v2_v2,ppp_2017_v1_v2,datalevel,ppp_domain,ppp_2017_v1_v2_note
"Côte, Rép.",AAA,1196.955,1419.37,2,1,
Bravo,BBB,,2.983,2,,
Charlie,CCC,15.5,20.5,2,1,
Charlie,CCC,17.5,22.5,1,2,
Charlie,CCC,13.5,18.5,0,2,
""",
    "pop": """\
,,,,Time_Name,2018,2019,2020
,,,,Time,YR2018,YR2019,YR2020
Country,Country_Name,Series,Series_Name,SCALE,,,
AAA,"Côte, Rép.",SP.POP.TOTL,"Population, total",0,49661056,50339443,50882884
BBB,Bravo,SP.POP.TOTL,"Population, total",0,54208,.,
BBB,Bravo,SP.RUR.TOTL,Rural population,0,0,0,0
CCC,Charlie,SP.POP.TOTL,"Population, total",0,3000000,3100000,3200000
CCC,Charlie,SP.URB.TOTL,Urban population,0,1000000,1100000,1200000
CCC,Charlie,SP.RUR.TOTL,Rural population,0,2000000,2000000,2000000
""",
    "spop": """\
,,,,Time_Name,2018,2019
,,,,Time,YR2018,YR2019
Country,Country_Name,Series,Series_Name,SCALE,,
AAA,"Côte, Rép.",SP.POP.TOTL,"Population, total",0,,50400000
""",
    "gdp": "country_code,data_level,2018,2019\nAAA,national,6271.88,6384.5\nCCC,urban,2100.25,\n",
    "pce": "country_code,year,reporting_level,pce\nAAA,2018,national,4310.5\nAAA,2019,national,4420.75\n",
    "gdm": """\
Coverage,CountryCode,SurveyTime,DataType,SurveyMean_LCU,DistributionFileName
Urban,CCC,2018.5,x,1650.4,CCCU2018x.T05
rural,CCC,2018.5,X,890.25,CCCR2018x.t02
Urban,CCC,2018.5,x,1700.1,CCCU2018x.pcb
Urban,CCC,2018.5,y,1900.1,CCCU2018y.T05
""",
}


def rows_of(name):
    return list(csv.reader(TEXTS[name].splitlines()))


def header_rows(name):
    return 3 if name.endswith("pop") else 1


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for cells in rows:
            sheet.append(cells)
    workbook.save(path)


def replace(folder, name, old, new):
    path = folder / f"{name}.csv"
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def append(folder, name, line):
    with (folder / f"{name}.csv").open("a", encoding="utf-8") as file:
        file.write(line + "\n")


def values_of(folder, survey, overrides=None):
    tables = AuxiliaryTables(folder, overrides)
    return tables.values(survey, tables.frameworks(survey)[0])


def slices(tables, surveys=SURVEYS):
    return {
        survey.pip_id(framework.welfare_type): (framework, tables.values(survey, framework))
        for survey in surveys
        for framework in tables.frameworks(survey)
    }


def found(folder):
    return [(each.severity, each.code, each.file, each.line) for each in AuxiliaryTables(folder).findings]
