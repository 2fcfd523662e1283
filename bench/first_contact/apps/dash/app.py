"""Expense claims on Dash, whose tabs, fields and table are all drawn by the release that is installed."""

import sqlite3
import sys
from contextlib import closing

from dash import Dash, Input, Output, State, ctx, dash_table, dcc, html

CATEGORIES = ["Meals", "Supplies", "Training", "Travel"]
COLUMNS = ["number", "purpose", "category", "spent", "amount", "status"]


def sql(statement, *values):
    with closing(sqlite3.connect("db.sqlite3")) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(statement, values)]


def field(label, control):
    return html.Div([html.Label(label, htmlFor=control.id), html.Div(control)], style={"margin": "12px 0"})


def button(label, name):
    return html.Button(label, id=name, style={"marginRight": 8})


claims = [
    field("Show category", dcc.Dropdown(CATEGORIES, id="filter", placeholder="All categories")),
    dash_table.DataTable(
        id="claims", columns=[{"id": name, "name": name.title()} for name in COLUMNS], row_selectable="single"
    ),
    html.P([button("Approve", "approve"), button("Reject", "reject")]),
]
new_claim = [
    field("Purpose", dcc.Input(id="purpose", type="text")),
    field("Category", dcc.Dropdown(CATEGORIES, id="category")),
    field("Date", dcc.DatePickerSingle(id="spent", display_format="YYYY-MM-DD")),
    field("Amount", dcc.Input(id="amount", type="number", min=0)),
    field("Paid by", dcc.RadioItems(["Own money", "Company card"], "Own money", id="paid-by")),
    dcc.Checklist(["Receipt handed in"], [], id="receipt"),
    html.P(button("Submit claim", "submit")),
]
correction = [
    field("Claim", dcc.Dropdown(id="claim", placeholder="Choose a claim")),
    field("Correct amount", dcc.Input(id="correct-amount", type="number", min=0)),
    html.P(button("Save correction", "correct")),
]
tabs = {"Claims": claims, "New claim": new_claim, "Corrections": correction}

app = Dash(__name__, title="Expenses")
app.layout = html.Main(
    [
        html.H1("Expenses"),
        dcc.Tabs([dcc.Tab(content, label=label) for label, content in tabs.items()]),
        *(html.P(id=name, role="status") for name in ("submitted", "decided", "corrected")),
    ],
    style={"maxWidth": 900, "margin": "auto", "fontFamily": "sans-serif"},
)


@app.callback(
    Output("claims", "data"),
    Output("claim", "options"),
    Input("filter", "value"),
    *(Input(name, "children") for name in ("submitted", "decided", "corrected")),
)
def show(category, *_messages):
    rows = sql("select *, 'EX-' || (100 + id) as number from claim order by id")
    options = [{"label": row["purpose"], "value": row["id"]} for row in rows]
    return [row for row in rows if category in (None, row["category"])], options


@app.callback(
    Output("submitted", "children"),
    Input("submit", "n_clicks"),
    *(State(name, "date" if name == "spent" else "value") for name in ("purpose", "category", "spent", "amount")),
    State("paid-by", "value"),
    State("receipt", "value"),
    prevent_initial_call=True,
)
def submit(_clicks, purpose, category, spent, amount, paid_by, receipt):
    if not (purpose and category and spent and amount):
        return "Give a purpose, a category, a date and an amount."
    values = (purpose, category, spent, amount, paid_by, bool(receipt))
    sql("insert into claim (purpose, category, spent, amount, paid_by, receipt) values (?, ?, ?, ?, ?, ?)", *values)
    return "The claim was submitted."


@app.callback(
    Output("decided", "children"),
    Input("approve", "n_clicks"),
    Input("reject", "n_clicks"),
    State("claims", "selected_row_ids"),
    prevent_initial_call=True,
)
def decide(_approvals, _rejections, selected):
    if not selected:
        return "Select a claim first."
    status = "Approved" if ctx.triggered_id == "approve" else "Rejected"
    sql("update claim set status = ? where id = ?", status, selected[0])
    return f"The claim was {status.lower()}."


@app.callback(
    Output("corrected", "children"),
    Input("correct", "n_clicks"),
    State("claim", "value"),
    State("correct-amount", "value"),
    prevent_initial_call=True,
)
def correct(_clicks, claim, amount):
    if not (claim and amount):
        return "Choose a claim and give its amount."
    sql("update claim set amount = ? where id = ?", amount, claim)
    return "The amount was corrected."


app.run(host="127.0.0.1", port=int(sys.argv[1]))
