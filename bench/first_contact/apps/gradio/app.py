"""A help desk made of Gradio's stock components. The same code runs on both releases."""

import sqlite3
import sys
from contextlib import closing

import gradio as gr

TEAMS = ["IT", "Facilities", "Payroll"]
STATUSES = ["Open", "Waiting", "Closed"]


def sql(statement, *values):
    with closing(sqlite3.connect("db.sqlite3")) as db, db:
        return [list(row) for row in db.execute(statement, values)]


def search(team="All", status="Any"):
    return sql(
        "select 'HD-' || id, subject, team, priority, status from ticket"
        " where ? in ('All', team) and ? in ('Any', status) order by id",
        team,
        status,
    )


def choices():
    return [tuple(row) for row in sql("select 'HD-' || id || ' ' || subject, id from ticket order by id")]


def create(subject, team, priority, hours, on_site):
    if not subject.strip():
        raise gr.Error("A ticket needs a subject.")
    [[number]] = sql(
        "insert into ticket (subject, team, priority, hours, on_site) values (?, ?, ?, ?, ?) returning id",
        subject,
        team,
        priority,
        hours,
        on_site,
    )
    return f"Created HD-{number}.", gr.Dropdown(choices=choices())


def update(number, status, note):
    if not sql("update ticket set status = ?, note = ? where id = ? returning id", status, note, number):
        raise gr.Error("Choose a ticket.")
    return f"Saved HD-{number}."


def delete(number):
    if not sql("delete from ticket where id = ? returning id", number):
        raise gr.Error("Choose a ticket.")
    return f"Deleted HD-{number}.", gr.Dropdown(choices=choices(), value=None)


with gr.Blocks(title="Help desk") as desk:
    gr.Markdown("# Help desk")
    with gr.Tab("Overview"):
        with gr.Row():
            filters = [
                gr.Dropdown(["All", *TEAMS], value="All", label="Filter by team"),
                gr.Dropdown(["Any", *STATUSES], value="Any", label="Filter by status"),
            ]
        find = gr.Button("Search")
        table = gr.Dataframe(search(), headers=["Number", "Subject", "Team", "Priority", "Status"], interactive=False)
    with gr.Tab("New ticket"):
        fields = [
            gr.Textbox(label="Subject"),
            gr.Dropdown(TEAMS, value="IT", label="Team"),
            gr.Radio(["Low", "Normal", "High"], value="Normal", label="Priority"),
            gr.Number(1, label="Estimated hours"),
            gr.Checkbox(label="Needs a visit"),
        ]
        submit = gr.Button("Create ticket", variant="primary")
    with gr.Tab("Manage"):
        ticket = gr.Dropdown(choices(), value=None, label="Ticket")
        changes = [gr.Radio(STATUSES, value="Open", label="New status"), gr.Textbox(label="Note", lines=3)]
        save = gr.Button("Save changes", variant="primary")
        with gr.Accordion("More actions", open=False):
            remove = gr.Button("Delete ticket", variant="stop")
    message = gr.Markdown()

    find.click(search, filters, table)
    submit.click(create, fields, [message, ticket])
    save.click(update, [ticket, *changes], message)
    remove.click(delete, ticket, [message, ticket])

desk.launch(server_name="127.0.0.1", server_port=int(sys.argv[1]))
