"""What an editor of op descriptions offers: help, forms and templates."""
