"""Lists and records as library systems print them: few labels, no prices, and rarely the word "book"."""

from html import escape

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.domain.text import as_list, folded_words
from tests.support.layouts import each

STOCK = """
Der Schimmelreiter : Novelle | Storm, Theodor | Stuttgart | Reclam
Effi Briest | Fontane, Theodor | München | Dt. Taschenbuch-Verl.
Gärtnern auf dem Balkon : Kräuter, Obst und Gemüse | Mayer, Joachim | München | Gräfe und Unzer
Die Verwandlung | Kafka, Franz | Frankfurt am Main | Fischer
Momo | Ende, Michael | Stuttgart | Thienemann
Kleine Geschichte der Schweiz |  | Zürich | Diogenes
Mathematik für Ingenieure : ein Lehr- und Arbeitsbuch | Papula, Lothar | Wiesbaden | Vieweg
Das doppelte Lottchen | Kästner, Erich | Hamburg | Dressler
Siddhartha : eine indische Dichtung | Hesse, Hermann | Berlin | Suhrkamp
Wandern im Harz | Pollmann, Bernhard | Oberhaching | Rother
Der Zauberberg : Roman | Mann, Thomas | Frankfurt am Main | Fischer
Tintenherz | Funke, Cornelia | Hamburg | Dressler
Einführung in die Soziologie | Abels, Heinz | Wiesbaden | Springer
Nachtzug nach Lissabon : Roman | Mercier, Pascal | München | Hanser
Brot backen |  | Stuttgart | Ulmer
Die Wand | Haushofer, Marlen | Berlin | Ullstein
Krabat | Preußler, Otfried | Stuttgart | Thienemann
Im Westen nichts Neues : Roman | Remarque, Erich Maria | Köln | Kiepenheuer & Witsch
"""


class Entry:
    def __init__(self, n, line):
        self.n, self.year, self.shelf = n, 1990 + n * 7 % 30, f"{'SL Ges Nat'.split()[n % 3]} {n * 37 % 90}"
        self.title, self.author, self.place, self.publisher = (escape(it.strip()) for it in line.split("|"))
        self.state = ("verfügbar", "entliehen", "verfügbar")[n % 3]
        self.spoken = " ".join(self.author.split(", ")[::-1])
        self.statement = f" / {self.spoken}" * bool(self.author)
        self.imprint = f"{self.place} : {self.publisher}, {self.year}"


ENTRIES = [Entry(n, line) for n, line in enumerate(STOCK.strip().splitlines())]
ICON = '<img src="/i/m1.gif" alt="Buch" title="Buch">'
LISTS = {
    "person, colon and title in a cell": (
        each(
            lambda e: (
                f"<tr><td>{ICON}<td><a href=/t?n={e.n}>{f'{e.author}: ' * bool(e.author)}{e.title}</a>"
                f"<td>{e.year}<td>Zentrale"
            ),
            "<table><tr><th>Art<th>Kurzanzeige<th>Jahr<th>Zweigstelle{}</table>",
        ),
        "title author",
    ),
    "a line for the person and one for the title": (
        each(
            lambda e: (
                f"<tr><td>{e.n + 1}<td>{ICON}<td>{f'{e.author}<br>' * bool(e.author)}"
                f"<a href=/t?n={e.n}><b>{e.title}</b></a>"
                f"<br>{e.publisher}, {e.year}<td>{e.shelf}<td>{e.state}"
            ),
            "<table>{}</table>",
        ),
        "title author publisher",
    ),
    "a link, then the rest of the entry": (
        each(
            lambda e: (
                f"<tr><td>{ICON}<td>{e.n + 1}.<td><div><a href=SHW?FRST={e.n}>{e.title}</a></div>"
                f"<div>{f'{e.author}. - ' * bool(e.author)}{'2. Aufl. - ' * (e.n % 4 == 1)}{e.imprint}</div>"
            ),
            "<table>{}</table>",
        ),
        "title author publisher",
    ),
    "one paragraph": (
        each(
            lambda e: (
                f"<tr><td><input type=checkbox><td>{f'{e.author}:<br>' * bool(e.author)}"
                f"<a href=/t?n={e.n}>{e.title}</a>"
                f"{e.statement}. - {e.imprint}. - {120 + e.n} S. : Ill.<td>{e.shelf}"
            ),
            "<table>{}</table>",
        ),
        "title author publisher",
    ),
    "headed columns": (
        each(
            lambda e: (
                f"<tr><td><a href=/t?n={e.n}>{e.title}</a><td>{e.author}&nbsp;<td>{e.year}<td>{e.place}: {e.publisher}"
                f"<td>{'12.03.2024' * (e.n % 3 == 1)}<td>Belletristik"
            ),
            "<table><tr><td>Titel<td>Verfasser<td>Jahr<td>Verlag<td>Verliehen bis<td>Abteilung{}</table>",
        ),
        "title author publisher",
    ),
    "a year in brackets": (
        each(
            lambda e: (
                f"<div class=row><a href=/t/{e.n}>{e.title}</a><div>{e.author} [{e.year}]</div>"
                f"<div>Standort: {e.shelf}</div><a href=/m/{e.n}>Merken</a> <span>{e.state}</span></div>"
            )
        ),
        "title author",
    ),
    "a statement in the link": (
        each(
            lambda e: (
                f"<li><h2><a href=/Record/{e.n}>{e.title}{e.statement}</a></h2>"
                + f"<div>von <a href=/Author/Home?author={e.n}>{e.author}</a></div>" * bool(e.author)
                + f"<div>Veröffentlicht {e.year}</div><span class=format>Buch</span><a href=/Save>Zu den Favoriten</a>"
            ),
            "<ol>{}</ol>",
        ),
        "title author",
    ),
}


def page(body):
    return Page(f"<title>Trefferliste</title><a href=/>Neue Suche</a> <a href=/konto>Konto</a>{body}")


def substance(record, fields):
    return {name: set(folded_words(" ".join(as_list(record.get(name))))) - {"amp"} for name in fields.split()}


@pytest.mark.parametrize("name", LISTS)
def test_a_list(name):
    layout, fields = LISTS[name]
    records = learn([page(layout(ENTRIES[:10]))]).extract(page(layout(ENTRIES[8:])))
    assert [substance(it, fields) for it in records] == [substance(vars(it), fields) for it in ENTRIES[8:]]


def facts(row, around, **values):
    return around.format("".join(row.format(label, value) for label, value in values.items() if value))


RECORDS = {
    "rows of labels": lambda e: (
        "<h1>Vollanzeige</h1>"
        + facts(
            "<tr><td>{}:</td><td>{}</td></tr>",
            "<table>{}</table>",
            Verfasser=e.author,
            Titel=e.title + e.statement,
            Erschienen=e.imprint,
            Umfang=f"{120 + e.n} S.",
            Signatur=e.shelf,
        )
    ),
    "a heading and terms": lambda e: (
        f"<h2>{e.title}</h2>"
        + facts(
            "<dt>{}</dt><dd>{}</dd>",
            "<dl>{}</dl>",
            Person=f"<a href=/s?p=1>{e.author}</a> [Verfasser]",
            Impressum=e.imprint,
            Systematik=e.shelf,
        )
    ),
    "a catalogue card": lambda e: (
        f"<h1>Detailanzeige</h1><p><b>{e.author}:</b><br>{e.title}{e.statement}. - {e.imprint}. - {120 + e.n} S.<br>"
        f"ISBN 978-3-16-148410-0</p><table><tr><th>Standort<th>Status<tr><td>{e.shelf}<td>{e.state}</table>"
    ),
}


@pytest.mark.parametrize("name", RECORDS)
@pytest.mark.parametrize("count", [1, 3])
def test_a_record(name, count):
    layout, fields = RECORDS[name], "title author publisher"
    rule = learn([page(layout(it)) for it in ENTRIES[:count]])
    records = [record for it in ENTRIES[6:11] for record in rule.extract(page(layout(it)))]
    assert [substance(it, fields) for it in records] == [substance(vars(it), fields) for it in ENTRIES[6:11]]
