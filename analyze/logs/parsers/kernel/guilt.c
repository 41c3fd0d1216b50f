#include "analyze/logs/parsers/kernel/guilt.h"

#include "base/text.h"

/*
 * Names are matched without their leading underscores and their "_noprof". A "*" at the end stands
 * for any rest. A fault inside one of these is nearly always its caller's.
 */
static const char *const machinery[] = {
	/* clang-format off */
	/* Printing a report */
	"dump_stack*", "dump_backtrace*", "show_stack", "show_trace*", "show_regs", "show_cpu_pool_hog",
	"unwind_backtrace", "walk_stackframe", "arch_stack_walk", "stack_trace_*", "save_stack*",
	"print_report", "print_address_description*", "print_trailer", "describe_object",
	"panic", "vpanic", "nmi_panic", "check_panic_on_warn", "end_report", "oops_end", "die",
	"die_addr", "warn", "warn_slowpath*", "warn_printk", "report_bug*", "handle_bug", "fixup_bug",
	"sched_show_task", "dump_cpu_task", "nmi_cpu_backtrace*", "nmi_trigger_cpumask_backtrace",
	"arch_trigger_cpumask_backtrace", "stack_chk_fail", "fortify_*", "bad_page", "print_bad_pte",
	/* Taking an exception */
	"exc_*", "asm_exc_*", "invalid_op", "do_invalid_op", "do_error_trap", "do_trap*",
	"page_fault", "page_fault_oops", "do_page_fault", "do_user_addr_fault", "no_context",
	"bad_area*", "kernelmode_fixup_or_oops", "general_protection", "do_general_protection",
	"bug_handler", "bug_brk_handler", "brk_handler", "call_break_hook", "do_debug_exception",
	"do_el1_*", "el1_*", "el1h_64_*", "do_mem_abort", "do_kernel_fault", "die_kernel_fault",
	"do_translation_fault", "do_tag_check_fault", "do_bad_area", "handle_exception",
	"ret_from_exception",
	/* Sanitizers and debug checks */
	"kasan_*", "asan_*", "hwasan_*", "check_memory_region*", "check_region_inline",
	"poison_slab_object", "poison_kmalloc_redzone", "unpoison_slab_object", "set_track",
	"check_slab_allocation", "check_page_allocation", "kmsan_*", "msan_*", "kcsan_*", "tsan_*",
	"kfence_*", "ubsan_*", "handle_overflow", "instrument_*", "kmemleak_*", "create_object",
	"sanitizer_cov_*", "check_heap_object", "check_object*", "usercopy_abort", "virt_addr_valid",
	"phys_addr", "list_add*", "list_del*", "refcount_*", "debug_print_object", "debug_object_*",
	"debug_check_no_*", "check_preemption_disabled", "debug_smp_processor_id",
	"this_cpu_preempt_check", "might_sleep", "might_resched", "might_fault", "might_alloc",
	"schedule_bug", "schedule_debug", "check_bytes_and_report", "object_err", "slab_err",
	"free_debug_processing", "alloc_debug_processing", "free_to_partial_list",
	"ref_tracker_*", "skb_panic", "skb_over_panic", "skb_under_panic",
	/* Injecting a fault */
	"should_fail*", "fail_dump", "fail_task",
	/* Allocating and freeing */
	"kmalloc", "kmalloc_array", "kmalloc_array_node", "kmalloc_cache", "kmalloc_cache_node",
	"kmalloc_large", "kmalloc_large_node", "kmalloc_node", "kmalloc_node_trace",
	"kmalloc_node_track_caller", "kmalloc_nolock", "kmalloc_order", "kmalloc_order_trace",
	"kmalloc_reserve", "kmalloc_slab", "kmalloc_trace", "kmalloc_track_caller", "warn_alloc",
	"kzalloc*", "kcalloc*", "krealloc", "krealloc_array", "krealloc_node_align", "do_krealloc", "do_kmalloc*", "kvmalloc*",
	"kvzalloc*", "kvcalloc*", "kvrealloc*", "kmem_cache_*", "kmemdup*", "kstrdup*", "kstrndup",
	"kvasprintf*", "kasprintf", "memdup_user*", "vmemdup_user", "strndup_user", "devm_kmalloc",
	"kfree", "kfree_sensitive", "kfree_const", "kzfree", "kvfree*", "ksize", "slab_*", "cache_free",
	"new_slab", "allocate_slab", "alloc_slab_page", "free_large_kmalloc", "vmalloc*", "vzalloc*",
	"vfree", "vunmap", "get_vm_area_node", "alloc_vmap_area", "alloc_pages*", "alloc_frozen_pages*",
	"prepare_alloc_pages", "folio_alloc*", "vma_alloc_folio", "get_free_pages", "get_zeroed_page",
	"get_page_from_freelist", "prep_new_page", "post_alloc_hook", "set_page_owner",
	"reset_page_owner", "free_pages*", "free_pcp_prepare", "free_unref_*", "free_frozen_pages",
	"pcpu_alloc*", "alloc_percpu*", "mempool_alloc*", "alloc_skb*", "call_rcu*",
	/* Strings and copies */
	"memcpy*", "memmove", "memset*", "memcmp", "memchr*", "bcmp", "strlen", "strnlen", "strcmp",
	"strncmp", "strcasecmp", "strncasecmp", "strcpy", "strncpy*", "strlcpy", "strscpy*",
	"sized_strscpy", "strcat", "strlcat", "strchr", "strrchr", "strstr", "strsep", "pi_mem*",
	"pi_str*", "string", "string_nocheck", "vsnprintf", "vscnprintf", "snprintf", "scnprintf",
	"sprintf", "printk", "vprintk*", "copy_from_user*", "copy_to_user*", "copy_user_*",
	"arch_copy_from_user", "arch_copy_to_user", "inline_copy_*", "rep_movs_alternative",
	"copy_from_iter*", "copy_to_iter", "copyin", "copyout", "clear_user*", "read_word_at_a_time",
	/* Locking */
	"lock_acquire*", "lock_release", "lock_sync", "lock_is_held*", "lockdep_*", "register_lock_class",
	"assign_lock_key", "look_up_lock_class", "validate_chain", "check_noncircular", "check_prev_add",
	"check_prevs_add", "check_deadlock", "check_irq_usage", "check_usage*", "check_wait_context",
	"mark_lock*", "mark_usage", "mark_held_locks", "valid_state", "print_circular_bug*",
	"print_deadlock_bug", "print_usage_bug", "print_irq_inversion_bug", "print_bad_irq_dependency",
	"print_unlock_imbalance_bug", "print_lock_*", "print_held_locks_bug", "trace_hardirqs_*",
	"raw_spin_*", "raw_read_*", "raw_write_*", "do_raw_*", "spin_bug", "spin_dump", "rwlock_bug",
	"rt_spin_*", "queued_spin_lock_slowpath", "native_queued_spin_lock_slowpath",
	"pv_queued_spin_lock_slowpath", "queued_read_lock_slowpath", "queued_write_lock_slowpath",
	"kvm_wait", "mutex_*", "rt_mutex_*", "osq_lock", "rwsem_*", "down", "down_*", "up_read",
	"up_write", "percpu_down_*", "percpu_rwsem_wait", "local_bh_enable_ip", "preempt_count_*",
	"rcu_is_watching", "fs_reclaim_*",
	/* Waiting */
	"switch_to", "context_switch", "schedule", "schedule_timeout*", "schedule_preempt_disabled",
	"schedule_hrtimeout*", "preempt_schedule*", "cond_resched", "io_schedule*", "msleep",
	"wait_for_completion*", "wait_for_common", "do_wait_for_common", "bit_wait*", "wait_on_bit*",
	"out_of_line_wait_on_bit*", "flush_work", "flush_workqueue", "cancel_work_*", "delay",
	"wait_on_page_*", "lock_page*", "folio_wait_*", "folio_lock*", "wait_on_buffer", "lock_buffer",
	"lock_sock*", "rtnl_lock*", "synchronize_rcu*", "synchronize_srcu*", "wait_rcu_gp",
	"delay_tsc", "delay_loop", "delay_halt*", "udelay", "const_udelay",
	/* clang-format on */
};

/* A module's functions are its own whatever their names, except for these. */
static const char *const module_machinery[] = {
	"spl_panic", "spl_dumpstack", "spl_assert*", "vcmn_err", "cmn_err", "zfs_panic_recover",
};

/* What lies between a kprobe's handler and the probed function, on each architecture. */
static const char *const probe_machinery[] = {
	/* clang-format off */
	"fei_kprobe_handler", "kprobe_*", "aggr_pre_handler", "opt_pre_handler", "optimized_callback",
	"optinsn_slot", "ftrace_*", "arch_ftrace_*", "int3", "do_int3", "notify_die",
	"notifier_call_chain", "atomic_notifier_call_chain", "call_el1_break_hook", "handle_break",
	"do_bp", "exception_handlers", "trap_c", "csky_trap", "program_check_*", "do_program_check",
	"do_per_trap", "pgm_check_handler", "do_pgm_check", "ret_from_*",
	/* clang-format on */
};

/* Where an interrupt leaves the code that it interrupts. */
static const char *const interrupt_entries[] = {
	"asm_sysvec_*", "apic_timer_interrupt", "el1h_64_irq",	      "el1_irq",
	"irq_svc",	"handle_exception",	"ret_from_exception", "decrementer_common*",
};

static const char *const watchdogs[] = {
	"update_process_times",
	"rcu_sched_clock_irq",
	"watchdog_timer_fn",
	"hrtimer_interrupt",
};

static const char *bare_name(const struct frame *frame)
{
	return frame->function ? frame->function + strspn(frame->function, "_") : "";
}

static bool matches_any(const struct frame *frame, const char *const *patterns, size_t count)
{
	const char *name = bare_name(frame);

	for (size_t i = 0; i < count; i++) {
		const char *pattern = patterns[i], *rest = name;

		while (*pattern && *pattern == *rest)
			pattern++, rest++;
		if (*pattern == '*' || (!*pattern && (!*rest || str_equal(rest, "_noprof"))))
			return true;
	}
	return false;
}

#define MATCHES(frame, patterns) matches_any(frame, patterns, ARRAY_SIZE(patterns))

static bool is_machinery(const struct frame *frame)
{
	return MATCHES(frame, module_machinery) ||
	       ((!frame->module || frame->inlined) && MATCHES(frame, machinery));
}

static bool is_confirmed(const struct frame *frame)
{
	return frame->function && !frame->unreliable;
}

/* Guesses and bare addresses differ from boot to boot, so they stay only if nothing else would. */
static void drop_guesses(struct stack *stack)
{
	size_t kept = 0;

	if (!guilt_find_frame(stack, ""))
		return;
	vec_foreach(frame, stack) {
		if (is_confirmed(frame))
			stack->items[kept++] = *frame;
		else
			frame_release(frame);
	}
	stack->count = kept;
}

/* Marks the frames before `end`, but not those that are inlined into it. */
static void mark_above(struct stack *stack, const struct frame *end)
{
	while (end > stack->items && end[-1].inlined)
		end--;
	for (struct frame *frame = stack->items; frame < end; frame++)
		frame->library = true;
}

const struct frame *guilt_find_frame(const struct stack *stack, const char *prefix)
{
	vec_foreach(frame, stack)
		if (is_confirmed(frame) && str_starts(bare_name(frame), prefix))
			return frame;
	return NULL;
}

void guilt_assign(struct stack *stack, const char *named)
{
	drop_guesses(stack);
	vec_foreach(frame, stack) {
		if (named && str_equal(frame->function, named)) {
			mark_above(stack, frame);
			break;
		}
	}
	vec_foreach(frame, stack) {
		frame->library |= is_machinery(frame);
		if (!frame->library && !frame->inlined)
			break;
		if (!frame->inlined)
			mark_above(stack, frame + 1);
	}
}

void guilt_skip_watchdog(struct stack *stack)
{
	bool in_watchdog = false;

	/* A stack that begins at the interrupted instruction has no watchdog above it. */
	if (!stack->count || !stack->items[0].returns)
		return;
	vec_foreach(frame, stack) {
		if (!is_confirmed(frame))
			continue;
		in_watchdog |= MATCHES(frame, watchdogs);
		if (in_watchdog && !frame->inlined && MATCHES(frame, interrupt_entries)) {
			mark_above(stack, frame + 1);
			return;
		}
	}
}

/* Such as nvme_should_fail, blk_should_fake_timeout or null_blk's should_timeout_request. */
static bool decides_on_fault(const struct frame *frame)
{
	return strstr(frame->function, "should_") || strstr(frame->function, "inject_fault") ||
	       strstr(frame->function, "fault_inject") ||
	       str_equal(frame->function, "skb_might_realloc");
}

void guilt_skip_injector(struct stack *stack)
{
	const struct frame *frame = guilt_find_frame(stack, "should_fail");
	bool probed = guilt_find_frame(stack, "fei_kprobe_handler");

	for (; frame && frame < stack->items + stack->count; frame++) {
		if (!is_confirmed(frame) || frame->inlined)
			continue;
		if (!decides_on_fault(frame) &&
		    !(probed && (MATCHES(frame, probe_machinery) || is_machinery(frame))))
			break;
		mark_above(stack, frame + 1);
	}
}
