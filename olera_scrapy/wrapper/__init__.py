"""OLERA: extraction rules learned by approximate matching and multiple string alignment."""
