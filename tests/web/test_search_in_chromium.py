from playwright.sync_api import expect


def test_results_are_narrowed_by_keyboard_on_a_phone_without_scripts(app, browser):
    long_name = "Verlagsgesellschaft" * 5
    prices = {"Salt": "£4", "Salt Road": "£12", "Salt Marsh": "$6"}
    app.store("a.example", *({"title": it, "price": prices[it], "publisher": long_name} for it in prices))
    with browser.new_context(viewport={"width": 360, "height": 700}, java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(f"{app.url}/?keyword=salt&sort=dearest")
        tab.get_by_role("link", name="Narrow").press("Enter")
        tab.keyboard.press("Tab")
        expect(tab.locator("#by-site a")).to_be_focused()
        tab.get_by_label("Price to").fill("20")
        tab.keyboard.press("Enter")
        expect(tab.locator(".entry h2")).to_have_text(["Salt Road", "Salt"])
        expect(tab.locator(".notice").last).to_contain_text("Prices in USD are left out")
        tab.locator("#by-group a").press("Enter")
        expect(tab.locator(".chosen li")).to_have_count(2)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
