# The pins of the first release. The tests keep their own copy, since those in openapi/ will grow.
fixes: []
operations:
  GET /v1/stores/{storeId}/products/{productId}:
    name: get_product
    keyed: false
    arguments:
      path storeId: String
      path productId: String
    answer: Product
  PATCH /v1/stores/{storeId}/products/{productId}:
    name: update_product
    keyed: true
    arguments:
      path storeId: String
      path productId: String
    body: ProductUpdate
    answer: Product
models:
  Product:
    new: []
    fields:
      id: id optional String
      title: title optional String
  ProductUpdate:
    new: []
    fields:
      title: title optional String
