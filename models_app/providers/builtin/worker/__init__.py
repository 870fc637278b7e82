"""What runs in a child process. The web server never imports this package, or the heavy libraries that it uses."""
