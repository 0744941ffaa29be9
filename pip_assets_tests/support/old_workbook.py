"""Writes a workbook in Excel's .xls format."""

from datetime import date

import xlwt


def write_xls(path, hidden=(), **sheets):
    book = xlwt.Workbook()
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        sheet.visibility = int(title in hidden)
        for number, cells in enumerate(rows):
            for at, cell in enumerate(cells):
                if cell == "#DIV/0!":
                    sheet.row(number).set_cell_error(at, cell)
                elif isinstance(cell, date):
                    sheet.write(number, at, cell, xlwt.easyxf(num_format_str="DD/MM/YYYY"))
                else:
                    sheet.write(number, at, cell)
    book.save(path)
    return path
