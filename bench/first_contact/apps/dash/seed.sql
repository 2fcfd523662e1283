create table claim (
    id integer primary key,
    purpose text not null,
    category text not null,
    spent text not null,
    amount real not null,
    paid_by text not null,
    receipt integer not null,
    status text not null default 'Open'
);
insert into claim (purpose, category, spent, amount, paid_by, receipt, status) values
    ('Train to the depot', 'Travel', '2027-01-11', 48.2, 'Own money', 1, 'Approved'),
    ('Lunch with auditors', 'Meals', '2027-01-14', 86, 'Company card', 1, 'Open'),
    ('Printer toner', 'Supplies', '2027-01-19', 64.9, 'Company card', 0, 'Open'),
    ('Taxi to the airport', 'Travel', '2027-01-25', 37.5, 'Own money', 1, 'Open'),
    ('First aid course', 'Training', '2027-02-02', 120, 'Own money', 1, 'Rejected'),
    ('Taxi from the airport', 'Travel', '2027-02-04', 41, 'Own money', 0, 'Open'),
    ('Whiteboard pens', 'Supplies', '2027-02-09', 12.4, 'Own money', 1, 'Approved');
