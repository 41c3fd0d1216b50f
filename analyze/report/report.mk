$(BUILD)/obj/analyze/report/html.o: analyze/report/page.css analyze/report/page.js
