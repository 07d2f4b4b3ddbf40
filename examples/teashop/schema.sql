CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT, city TEXT);
CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL,
  price REAL NOT NULL,
  stock INTEGER NOT NULL,
  shelf TEXT
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer INTEGER NOT NULL REFERENCES customers ON DELETE CASCADE,
  placed TEXT NOT NULL,
  status TEXT NOT NULL
);
CREATE TABLE order_lines (
  order_id INTEGER NOT NULL REFERENCES orders ON DELETE CASCADE,
  product INTEGER NOT NULL REFERENCES products,
  quantity INTEGER NOT NULL,
  PRIMARY KEY (order_id, product)
);
CREATE TABLE coupons (code TEXT PRIMARY KEY, percent INTEGER NOT NULL);

INSERT INTO products (name, price, stock, shelf) VALUES
  ('Assam, 250 g', 9.5, 120, 'A1'), ('Sencha, 100 g', 12.0, 64, 'A2'),
  ('Oolong, 100 g', 14.5, 31, 'A2'), ('Cast-iron teapot', 48.0, 9, 'C1'),
  ('Stoneware mug', 11.0, 75, 'C2'), ('Bamboo whisk', 16.0, 22, 'C3');
INSERT INTO coupons VALUES ('WELCOME', 10), ('SPRING', 15);

WITH given(name) AS (VALUES ('Ada'), ('Bo'), ('Chidi'), ('Dana'), ('Emil'), ('Farah')),
     family(name, city) AS (VALUES ('Berg', 'Oslo'), ('Costa', 'Porto'), ('Ito', 'Kyoto'),
                                   ('Novak', 'Brno'), ('Okafor', 'Lagos'))
INSERT INTO customers (name, email, city)
SELECT given.name || ' ' || family.name, lower(given.name || '.' || family.name) || '@example.com',
       city
FROM given, family;

WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 240)
INSERT INTO orders
SELECT n, n * 7 % 30 + 1, date('2026-01-01', n || ' days'), iif(n > 228, 'open', 'shipped')
FROM numbers;
INSERT INTO order_lines SELECT id, id % 6 + 1, id % 3 + 1 FROM orders;
INSERT INTO order_lines SELECT id, (id + 2) % 6 + 1, 1 FROM orders WHERE id % 4 = 0;
