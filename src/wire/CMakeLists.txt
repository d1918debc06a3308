# Headers only. From base it takes the vocabulary, and nothing that needs linking.
add_library(weft_wire INTERFACE)
weft_expose_headers(weft_wire INTERFACE wire)
weft_expose_headers(weft_wire INTERFACE base)
