"""The HTTP service and its page. `app.create_app` builds it, and `running.run_server` serves it."""
