create table department (id integer primary key, name text not null);
insert into department (name) values ('Accounts'), ('Logistics'), ('Marketing'), ('Support');

create table employee (
    id integer primary key,
    name text not null,
    email text not null,
    department_id integer references department,
    contract text not null,
    hours integer not null,
    started date not null,
    remote boolean not null,
    notes text
);
insert into employee (name, email, department_id, contract, hours, started, remote) values
    ('Alma Brandt', 'alma@example.org', 1, 'permanent', 40, '2019-04-01', 0),
    ('Boris Quill', 'boris@example.org', 2, 'permanent', 40, '2020-01-15', 0),
    ('Cora Lindqvist', 'cora@example.org', 3, 'temporary', 24, '2025-09-01', 1),
    ('Dev Marlow', 'dev@example.org', 4, 'permanent', 32, '2021-06-14', 1),
    ('Edda Fenwick', 'edda@example.org', 2, 'trainee', 20, '2026-08-03', 0),
    ('Felix Okoro', 'felix@example.org', 1, 'temporary', 16, '2026-02-02', 0),
    ('Greta Marlow', 'greta@example.org', 3, 'permanent', 40, '2018-11-05', 0),
    ('Hugo Tamsin', 'hugo@example.org', 4, 'permanent', 40, '2022-03-21', 1),
    ('Ines Varga', 'ines@example.org', 2, 'permanent', 36, '2023-05-08', 0),
    ('Jonas Pell', 'jonas@example.org', 4, 'trainee', 20, '2026-09-01', 0),
    ('Kira Marlow', 'kira@example.org', 1, 'permanent', 40, '2024-10-07', 1),
    ('Lev Ashdown', 'lev@example.org', 3, 'temporary', 30, '2026-05-18', 0);
