name: teashop
resources:
  db: {type: sqlite, path: shop.db}
  src: {type: directory, path: src}
