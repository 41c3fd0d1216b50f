$(BUILD)/obj/analyze/ranking/report_html.o: analyze/ranking/report.css analyze/ranking/report.js
