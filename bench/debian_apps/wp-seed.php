<?php
// Installs WordPress with some posts and users. The database `seed` keeps a copy of every table, for resets.
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';
require 'site/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

$admin = wp_install('Harbour News', 'admin', 'admin@example.invalid', false, '', 'lab-pass-123')['user_id'];
$preferences = ['core/edit-post' => ['welcomeGuide' => false], '_modified' => gmdate('c')];
update_user_meta($admin, 'wp_persisted_preferences', $preferences);
foreach (['Spring fair', 'Ferry timetable', 'Library hours', 'Road works', 'Regatta results'] as $title) {
    $text = "<p>All about it.</p>";
    wp_insert_post(['post_title' => $title, 'post_content' => $text, 'post_status' => 'publish', 'post_author' => $admin]);
}
foreach (['marta', 'oskar', 'priya'] as $name) {
    wp_insert_user(['user_login' => $name, 'user_email' => "$name@example.invalid", 'user_pass' => 'x', 'role' => 'author']);
}
$colleague = get_user_by('login', 'oskar')->ID;
wp_insert_post(['post_title' => 'Boat show', 'post_content' => $text, 'post_status' => 'publish', 'post_author' => $colleague]);

$wpdb->query('create database seed');
foreach ($wpdb->get_col('show tables') as $table) {
    $wpdb->query("create table seed.$table like $table");
    $wpdb->query("insert into seed.$table select * from $table");
}
