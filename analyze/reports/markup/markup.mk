$(BUILD)/obj/analyze/reports/markup/html.o: analyze/reports/markup/page.css analyze/reports/markup/page.js
