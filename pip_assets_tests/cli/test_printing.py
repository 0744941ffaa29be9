from pip_assets.cli.printing import print_table, say


def test_users_text_is_neither_markup_nor_a_terminal_command(capsys):
    say("[bold]a[/bold] :smile: \x1b[2J")
    print_table(["[red]name"], [["[/oops] \x1b]0;title\x07"]])
    out = capsys.readouterr().out
    assert r"[bold]a[/bold] :smile: \x1b[2J" in out
    assert "[red]name" in out
    assert r"[/oops] \x1b]0;title\x07" in out


def test_a_pipe_gets_each_row_on_one_line(capsys):
    print_table(["text"], [[f"{n} " + "long " * 50] for n in range(100)])
    assert len(capsys.readouterr().out.splitlines()) == 102
