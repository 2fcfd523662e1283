create table ticket (
    id integer primary key,
    subject text not null,
    team text not null,
    priority text not null,
    hours real not null,
    on_site integer not null,
    status text not null default 'Open',
    note text not null default ''
);
insert into ticket (id, subject, team, priority, hours, on_site, status) values
    (101, 'Printer jams on floor two', 'IT', 'Normal', 1, 1, 'Open'),
    (102, 'Kitchen tap drips', 'Facilities', 'Low', 2, 1, 'Open'),
    (103, 'Payslip for Ada Example', 'Payroll', 'High', 1, 0, 'Open'),
    (104, 'Laptop for Bo Sample', 'IT', 'Normal', 3, 0, 'Closed'),
    (105, 'Door badge reader is dead', 'Facilities', 'High', 4, 1, 'Open'),
    (106, 'Sent twice by mistake', 'Payroll', 'Low', 1, 0, 'Open'),
    (107, 'Blinds in the meeting room', 'Facilities', 'Normal', 2, 1, 'Closed');
