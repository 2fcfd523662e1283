"""A book of meeting rooms, kept in db.sqlite3 of the working folder. usage: streamlit run app.py"""

import sqlite3
from datetime import date

import pandas as pd
import streamlit as st

ROOMS = ["Aspen", "Birch", "Cedar"]

database = sqlite3.connect("db.sqlite3", isolation_level=None)
database.row_factory = sqlite3.Row


def pick_booking():
    bookings = {row["title"]: row for row in database.execute("select * from booking order by day")}
    return bookings.get(st.selectbox("Booking", list(bookings), index=None, placeholder="Choose a booking"))


def overview():
    rooms = st.multiselect("Rooms", ROOMS, placeholder="All rooms")
    table = pd.read_sql("select title, room, day, people from booking order by day", database)
    table = table[table.room.isin(rooms or ROOMS)]
    st.table(table.rename(columns=str.capitalize).set_index("Title"))
    st.caption(f"{len(table)} bookings")


def book():
    with st.form("book"):
        values = (
            st.text_input("Title"),
            st.selectbox("Room", ROOMS),
            st.date_input("Day", date(2027, 2, 1), format="YYYY-MM-DD").isoformat(),
            st.number_input("People", 1, 30, 2),
            st.checkbox("Catering"),
            st.text_area("Notes"),
        )
        if st.form_submit_button("Book room"):
            database.execute("insert into booking values (null, ?, ?, ?, ?, ?, ?)", values)
            st.success("The room is booked.")


def change():
    if booking := pick_booking():
        with st.form(f"change-{booking['id']}"):
            room = st.radio("Room", ROOMS, ROOMS.index(booking["room"]), horizontal=True)
            people = st.number_input("People", 1, 30, booking["people"])
            if st.form_submit_button("Save changes"):
                database.execute("update booking set room = ?, people = ? where id = ?", (room, people, booking["id"]))
                st.success("The booking is changed.")


def cancel():
    if booking := pick_booking():
        st.write(f"{booking['room']} on {booking['day']}, for {booking['people']} people")
        if st.button("Cancel this booking", type="primary"):
            database.execute("delete from booking where id = ?", (booking["id"],))
            st.success("The booking is cancelled.")


pages = {"Overview": overview, "New booking": book, "Change a booking": change, "Cancel a booking": cancel}
current = st.navigation([st.Page(show, title=title) for title, show in pages.items()])
st.title(current.title)
current.run()
