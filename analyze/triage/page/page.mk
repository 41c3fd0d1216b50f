$(BUILD)/obj/analyze/triage/page/page.o: analyze/triage/page/triage.css analyze/triage/page/triage.js
