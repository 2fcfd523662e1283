"""A staff directory on Flask-Admin, in each release's default theme. usage: app.py DATABASE seed|PORT"""

import sys
from datetime import date

import sqlalchemy as sa
from flask import Flask
from flask_admin import Admin
from flask_admin.contrib.sqla import ModelView
from sqlalchemy.ext.declarative import declarative_base
from sqlalchemy.orm import relationship, scoped_session, sessionmaker

DATABASE, ACTION = sys.argv[1:]
engine = sa.create_engine(f"sqlite:///{DATABASE}")
session = scoped_session(sessionmaker(bind=engine))
Base = declarative_base()


class Department(Base):
    __tablename__ = "department"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(60), nullable=False)

    def __str__(self):
        return self.name


class Employee(Base):
    __tablename__ = "employee"
    id = sa.Column(sa.Integer, primary_key=True)
    name = sa.Column(sa.String(60), nullable=False)
    email = sa.Column(sa.String(60), nullable=False)
    department_id = sa.Column(sa.ForeignKey("department.id"))
    department = relationship(Department)
    start_date = sa.Column(sa.Date)
    weekly_hours = sa.Column(sa.Integer)
    remote = sa.Column(sa.Boolean, default=False)
    notes = sa.Column(sa.Text)


class EmployeeView(ModelView):
    column_list = ("name", "email", "department", "start_date", "weekly_hours", "remote")
    column_searchable_list = ("name", "email")
    column_filters = ("weekly_hours", "remote")
    column_default_sort = "name"
    form_columns = (*column_list, "notes")
    can_view_details = True


def seed():
    Base.metadata.create_all(engine)
    departments = {name: Department(name=name) for name in ("Accounts", "Logistics", "Marketing", "Support")}
    session.add_all(departments.values())
    staff = [
        ("Alma Reyes", "Accounts", "2019-04-01", 40, False),
        ("Bruno Keller", "Logistics", "2021-09-15", 40, False),
        ("Chloe Lindqvist", "Marketing", "2020-01-06", 32, True),
        ("Dev Raman", "Support", "2023-02-01", 40, True),
        ("Edith Keller", "Support", "2018-11-12", 24, False),
        ("Farid Osman", "Logistics", "2024-06-03", 40, False),
        ("Greta Novak", "Accounts", "2022-08-22", 20, True),
        ("Hugo Keller", "Marketing", "2025-03-10", 36, False),
    ]
    for name, department, start, hours, remote in staff:
        session.add(
            Employee(
                name=name,
                email=name.lower().replace(" ", ".") + "@example.com",
                department=departments[department],
                start_date=date.fromisoformat(start),
                weekly_hours=hours,
                remote=remote,
                notes="Contract on file.",
            )
        )
    session.commit()


def serve(port):
    app = Flask(__name__)
    app.secret_key = "only-for-the-benchmark"
    app.teardown_appcontext(lambda _error: session.remove())
    admin = Admin(app, name="Staff directory")
    admin.add_view(EmployeeView(Employee, session, name="Employees"))
    admin.add_view(ModelView(Department, session, name="Departments"))
    app.run("127.0.0.1", port)


if ACTION == "seed":
    seed()
else:
    serve(int(ACTION))
