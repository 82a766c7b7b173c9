"""From a compiler's dumps to one stage per pass."""
