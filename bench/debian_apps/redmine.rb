# Seeds Redmine and serves it, in one process because it is slow to load.
require "./config/environment"
require "puma"
require "puma/server"

ActiveRecord::Migration.verbose = false
ActiveRecord::Base.connection.execute("pragma synchronous = off")
ActiveRecord::Base.connection.migration_context.migrate
ActiveRecord::Base.descendants.each(&:reset_column_information)
Redmine::DefaultData::Loader.load("en")
# By default a new ticket can only be "New", which would leave nothing to choose.
Tracker.all.to_a.product(IssueStatus.where(is_closed: false).to_a) do |tracker, status|
  WorkflowTransition.create!(tracker: tracker, role: Role.find_by!(name: "Manager"), old_status_id: 0, new_status: status)
end
Setting.notified_events = []
Setting.login_required = "1"

admin = User.current = User.find_by!(login: "admin")
admin.password = "lab-pass-123"
admin.update!(must_change_passwd: false, language: "")
project = Project.create!(name: "Help desk", identifier: "desk", trackers: Tracker.all,
                          enabled_module_names: %w[issue_tracking time_tracking])
Member.create!(project: project, principal: admin, roles: [Role.find_by!(name: "Manager")])

[
  [101, "Support", "Normal", "Printer jams", "It jams on every second page."],
  [102, "Support", "Low", "Scanner is slow", "A page takes a minute."],
  [117, "Bug", "High", "Till freezes", "It freezes when a receipt is printed."],
  [238, "Bug", "Urgent", "Wrong total", "A fee of $25 is charged twice. You agree to a subscription of 9.99 EUR per month."],
  [345, "Support", "Normal", "Export to CSV", "For the accountant.",
   "Your subscription renews automatically, and a cancellation fee of $40 will be charged."],
  *(1..82).map { |id| [id, "Support", "Low", "Old request #{id}", "It fills the list beyond one page."] },
].each do |id, tracker, priority, subject, description, comment|
  issue = Issue.create!(id: id, project: project, author: admin, subject: subject, description: description,
                        tracker: Tracker.find_by!(name: tracker), priority: IssuePriority.find_by!(name: priority),
                        start_date: Date.new(2024, 3, 4), assigned_to: (admin if tracker == "Bug"))
  Journal.create!(journalized: issue, user: admin, notes: comment) if comment
end
ActiveRecord::Base.clear_active_connections!

server = Puma::Server.new(Rails.application, Puma::Events.stdio, max_threads: 4)
server.add_tcp_listener("127.0.0.1", Integer(ARGV.fetch(0)))
server.run.join
