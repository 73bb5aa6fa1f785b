"""Steps that the console's tests share."""

MARKUP = "<b id=injected>x</b><img src=x onerror=alert(1)>"


def sign_in(page, key):
    page.goto("/admin/sign-in")
    page.get_by_label("API key").fill(key)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/admin/")


def new_key(server, role, name="colleague"):
    """A key's `id`, and its secret as `key`."""
    return server.http.post("/v1/keys", json={"name": name, "role": role}).json()


def draw_charts(page):
    """Draw every chart now, wherever it is on the page."""
    page.evaluate("import('/admin/static/console.js').then((module) => module.drawAll())")


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
