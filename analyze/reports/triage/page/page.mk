$(BUILD)/obj/analyze/reports/triage/page/page.o: analyze/reports/triage/page/triage.css analyze/reports/triage/page/triage.js
