$(BUILD)/obj/analyze/reports/ranking/report_html.o: analyze/reports/ranking/report.css analyze/reports/ranking/report.js
