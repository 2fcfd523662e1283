"""An equipment register on starlette-admin. Usage: app.py seed DATA, or app.py serve DATA PORT."""

import enum
import sys
from datetime import date

import uvicorn
from sqlalchemy import Boolean, Column, Date, Enum, ForeignKey, Integer, String, Text, create_engine
from sqlalchemy.orm import Session, declarative_base, relationship
from starlette.applications import Starlette
from starlette_admin.contrib.sqla import Admin, ModelView

Base = declarative_base()


class Condition(enum.StrEnum):
    new = "new"
    used = "used"
    damaged = "damaged"


class Employee(Base):
    __tablename__ = "employee"
    id = Column(Integer, primary_key=True)
    name = Column(String(80), nullable=False)
    department = Column(String(80))


class Asset(Base):
    __tablename__ = "asset"
    id = Column(Integer, primary_key=True)
    tag = Column(String(20), nullable=False)
    name = Column(String(80), nullable=False)
    condition = Column(Enum(Condition))
    price = Column(Integer)
    bought = Column(Date)
    insured = Column(Boolean)
    notes = Column(Text)
    holder_id = Column(ForeignKey("employee.id"))
    holder = relationship(Employee)


def seed(engine):
    Base.metadata.create_all(engine)
    ines = Employee(name="Ines Varga", department="Sales")
    omar = Employee(name="Omar Lindqvist", department="Finance")
    ruth = Employee(name="Ruth Okafor", department="Support")
    assets = [
        ("EQ-101", "Laptop 14 inch", Condition.used, 1150, ines),
        ("EQ-102", "Label printer", Condition.used, 210, omar),
        ("EQ-103", "Laptop 16 inch", Condition.new, 1780, omar),
        ("EQ-104", "Fax machine", Condition.damaged, 95, ruth),
        ("EQ-105", "Standing desk", Condition.used, 540, ines),
        ("EQ-106", "Laptop dock", Condition.new, 160, ruth),
    ]
    with Session(engine) as session, session.begin():
        session.add_all([ines, omar, ruth])
        for month, (tag, name, condition, price, holder) in enumerate(assets, 1):
            asset = Asset(tag=tag, name=name, condition=condition, price=price, holder=holder)
            asset.bought, asset.insured, asset.notes = date(2025, month, 14), price > 500, "Counted in June"
            session.add(asset)


def serve(engine, port):
    app, admin = Starlette(), Admin(engine, title="Equipment")
    admin.add_view(ModelView(Asset))
    admin.add_view(ModelView(Employee))
    admin.mount_to(app)
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="warning")


if __name__ == "__main__":
    database = create_engine(f"sqlite:///{sys.argv[2]}/db.sqlite3", connect_args={"check_same_thread": False})
    if sys.argv[1] == "seed":
        seed(database)
    else:
        serve(database, int(sys.argv[3]))
