create table claim (
    id integer primary key,
    purpose text not null,
    category text not null,
    amount real not null,
    spent text not null,
    payment text not null,
    receipt integer not null,
    status text not null default 'Submitted'
);
insert into claim values
    (201, 'Train to the trade fair', 'Travel', 132, '2026-09-02', 'Own money', 1, 'Approved'),
    (202, 'Lunch with auditors', 'Meals', 74.5, '2026-09-08', 'Company card', 1, 'Submitted'),
    (203, 'Two nights in Ghent', 'Hotel', 248, '2026-09-15', 'Company card', 0, 'Submitted'),
    (204, 'Airport taxi', 'Travel', 41, '2026-09-17', 'Own money', 1, 'Submitted'),
    (205, 'Whiteboard pens', 'Supplies', 12.8, '2026-09-23', 'Own money', 1, 'Submitted'),
    (206, 'First aid course', 'Training', 190, '2026-10-01', 'Company card', 1, 'Rejected'),
    (207, 'Ferry to the depot', 'Travel', 58, '2026-10-06', 'Own money', 0, 'Submitted'),
    (208, 'Team breakfast', 'Meals', 63, '2026-10-12', 'Own money', 0, 'Submitted');
