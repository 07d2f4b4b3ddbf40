SELECT strftime('%Y-%m', placed) AS month, count(*) AS orders
FROM orders
GROUP BY month;
